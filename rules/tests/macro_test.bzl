"""Analysis tests of seedfall_test. They build nothing; tools/integration runs the rules."""

load("@bazel_skylib//lib:unittest.bzl", "analysistest", "asserts")
load("//rules:defs.bzl", "seedfall_test")
load("//rules/private:world.bzl", "WorldInfo")

def _actions(env, mnemonic):
    return [action for action in analysistest.target_actions(env) if action.mnemonic == mnemonic]

def _names(files):
    return sorted([file.basename for file in files.to_list()])

def _manifest(env):
    for action in _actions(env, "FileWrite"):
        if action.outputs.to_list()[0].basename.endswith(".seedfall.json"):
            return json.decode(action.content)
    fail("the target writes no manifest")

def _sweep_impl(ctx):
    env = analysistest.begin(ctx)
    seeds = _actions(env, "SeedfallSeed")
    asserts.equals(env, [["1.json"], ["2.json"], ["7.json"]], [_names(seed.outputs) for seed in seeds])
    for seed in seeds:
        inputs = _names(seed.inputs)
        asserts.true(env, "guest.wasm" in inputs and "subject.world.plan.json" in inputs, inputs)
        asserts.false(env, "sim.jsonnet" in inputs, "a comment in the config would rerun the seed")
        asserts.false(env, "subject.seedfall.json" in inputs, "a longer sweep would rerun the seed")
    asserts.equals(env, 3, len(_manifest(env)["results"]))
    return analysistest.end(env)

def _replay_impl(ctx):
    env = analysistest.begin(ctx)
    runfiles = _names(analysistest.target_under_test(env)[DefaultInfo].default_runfiles.files)
    asserts.true(env, "guest.wasm" in runfiles, runfiles)
    asserts.false(env, "1.json" in runfiles, "a replay would run the sweep")
    manifest = _manifest(env)
    asserts.equals(env, "replay", manifest["mode"])
    asserts.equals(env, str(ctx.label.same_package_label("subject")), manifest["label"])
    return analysistest.end(env)

def _pins_impl(ctx):
    env = analysistest.begin(ctx)
    asserts.equals(env, [["pin.json"]], [_names(pin.outputs) for pin in _actions(env, "SeedfallPin")])
    asserts.equals(env, ["rules/tests/testdata/pin.json"], _manifest(env)["pin_results"].keys())
    for seed in _actions(env, "SeedfallSeed"):
        asserts.false(env, "pin.json" in _names(seed.inputs), "a new pin would rerun the seed")
    return analysistest.end(env)

def _world_impl(ctx):
    env = analysistest.begin(ctx)
    world = analysistest.target_under_test(env)[WorldInfo]
    asserts.equals(env, ["a", "b", "c"], sorted(world.guests))
    asserts.true(env, world.guests["a"] == world.guests["b"], "a program with two names is prepared twice")
    asserts.true(env, world.guests["a"] != world.guests["c"], "two programs share a guest")
    asserts.equals(env, ["/rules/tests/testdata/main.go"], world.data.keys())
    command = " ".join(_actions(env, "SeedfallConfig")[0].argv)
    asserts.true(env, "--lib rules/tests/seeds_test.bzl" in command, command)
    asserts.true(env, "--binary a --binary b --binary c" in command, command)
    return analysistest.end(env)

def _engine_impl(ctx):
    env = analysistest.begin(ctx)
    manifests = [action for action in _actions(env, "FileWrite") if action.outputs.to_list()[0].extension == "json"]
    asserts.equals(env, 3, len(manifests), "the seeds, the pins and the test have a manifest each")
    for manifest in manifests:
        asserts.equals(env, "wazero", json.decode(manifest.content).get("engine"))
    return analysistest.end(env)

def _refusal_impl(ctx):
    env = analysistest.begin(ctx)
    asserts.expect_failure(env, ctx.attr.message)
    return analysistest.end(env)

_sweep_test = analysistest.make(_sweep_impl)
_replay_test = analysistest.make(_replay_impl)
_pins_test = analysistest.make(_pins_impl)
_world_test = analysistest.make(_world_impl)
_engine_test = analysistest.make(_engine_impl, config_settings = {str(Label("//rules:engine")): "wazero"})
_refusal_test = analysistest.make(_refusal_impl, expect_failure = True, attrs = {"message": attr.string()})

def _subject(name, binaries = {"a": ":program"}, **kwargs):
    seedfall_test(name = name, binaries = binaries, config = "testdata/sim.jsonnet", tags = ["manual"], **kwargs)

def macro_tests(name):
    """Declares the tests and their subjects.

    Args:
      name: the name of a suite of them.
    """
    _subject(
        "subject",
        binaries = {"a": ":program", "b": "program", "c": ":library"},
        data = ["testdata/main.go"],
        pins = ["testdata/pin.json"],
        seeds = "7,1-2",
        deps = ["seeds_test.bzl"],
    )
    _sweep_test(name = "sweep_test", size = "small", target_under_test = "subject")
    _replay_test(name = "replay_test", size = "small", target_under_test = "subject.replay")
    _pins_test(name = "pins_test", size = "small", target_under_test = "subject")
    _world_test(name = "world_test", size = "small", target_under_test = "subject.world")
    _engine_test(name = "engine_test", size = "small", target_under_test = "subject")
    tests = ["sweep_test", "replay_test", "pins_test", "world_test", "engine_test"]

    for subject, attrs, message in [
        ("backwards", {"seeds": "9-1"}, 'seeds = "9-1": the range "9-1" runs backwards'),
        ("goos", {"binaries": {"a": ":program_for_linux"}}, "name the go_library that it embeds instead"),
    ]:
        _subject(subject, **attrs)
        _refusal_test(name = subject + "_test", size = "small", message = message, target_under_test = subject)
        tests.append(subject + "_test")
    native.test_suite(name = name, tests = tests)
