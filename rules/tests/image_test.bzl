"""Analysis tests of seedfall_image."""

load("@bazel_skylib//lib:unittest.bzl", "analysistest", "asserts")
load("@rules_go//go:def.bzl", "go_binary")
load("//rules:defs.bzl", "seedfall_image", "seedfall_test")

def _only(env, mnemonic):
    return [action for action in analysistest.target_actions(env) if action.mnemonic == mnemonic][0]

def _inputs(action):
    return [file.basename for file in action.inputs.to_list()]

def _files_impl(ctx):
    env = analysistest.begin(ctx)
    files = json.decode(_only(env, "FileWrite").content)["files"]
    asserts.equals(env, [
        "/bin/app",
        "/bin/app.runfiles/_main/rules/tests/program_with_data_/program_with_data",
        "/bin/app.runfiles/_main/rules/tests/testdata/pin.json",
        "/bin/app.runfiles/_repo_mapping",
        "/etc/app.conf",
        "/src/main.go",
        "/src/pin.json",
    ], sorted(files))
    asserts.false(env, "cpu" in _inputs(_only(env, "SeedfallImage")), "an image with no setup is the same on any machine")
    return analysistest.end(env)

def _setup_impl(ctx):
    env = analysistest.begin(ctx)
    asserts.true(env, "cpu" in _inputs(_only(env, "SeedfallImage")), "the setup would be cached for every CPU")
    return analysistest.end(env)

def _cpu_impl(ctx):
    env = analysistest.begin(ctx)
    for mnemonic in ["SeedfallSeed", "SeedfallPin"]:
        inputs = _inputs(_only(env, mnemonic))
        asserts.equals(env, ctx.attr.has_image, "cpu" in inputs, inputs)
        asserts.equals(env, ctx.attr.has_image, "image.img" in inputs, inputs)
    return analysistest.end(env)

def _refusal_impl(ctx):
    env = analysistest.begin(ctx)
    asserts.expect_failure(env, ctx.attr.message)
    return analysistest.end(env)

_files_test = analysistest.make(_files_impl)
_setup_test = analysistest.make(_setup_impl)
_cpu_test = analysistest.make(_cpu_impl, attrs = {"has_image": attr.bool()})
_refusal_test = analysistest.make(_refusal_impl, expect_failure = True, attrs = {"message": attr.string()})

def _subject(name, entrypoint = ["/bin/app"], **kwargs):
    seedfall_image(name = name, entrypoint = entrypoint, tags = ["manual"], **kwargs)

def image_tests(name):
    """Declares the tests and their subjects.

    Args:
      name: the name of a suite of them.
    """
    go_binary(name = "program_with_data", data = ["testdata/pin.json"], embed = [":library"], pure = "on", tags = ["manual"])
    native.filegroup(name = "two_files", srcs = ["testdata/main.go", "testdata/pin.json"])
    _subject("image", files = {"/bin/app": ":program_with_data", "/etc/app.conf": "testdata/sim.jsonnet", "/src/": ":two_files"})
    _subject("image_with_setup", files = {"/bin/app": ":program_with_data"}, setup = ["/bin/app"])
    seedfall_test(
        name = "mixed",
        binaries = {"a": ":program", "b": ":image"},
        config = "testdata/sim.jsonnet",
        pins = ["testdata/pin.json"],
        seeds = "1",
        tags = ["manual"],
    )
    _files_test(name = "image_files_test", size = "small", target_under_test = "image")
    _setup_test(name = "image_setup_test", size = "small", target_under_test = "image_with_setup")
    _cpu_test(name = "image_cpu_test", size = "small", has_image = True, target_under_test = "mixed")
    _cpu_test(name = "no_image_test", size = "small", has_image = False, target_under_test = "subject")
    tests = ["image_files_test", "image_setup_test", "image_cpu_test", "no_image_test"]

    for subject, attrs, message in [
        ("empty_image", {}, "set layers, oci or files"),
        ("no_entrypoint", {"entrypoint": [], "files": {"/a": "testdata/pin.json"}}, "entrypoint is required"),
        ("relative_path", {"files": {"a": "testdata/pin.json"}}, "must be an absolute path"),
        ("several_files", {"files": {"/a": ":two_files"}}, 'end the path with "/"'),
    ]:
        _subject(subject, **attrs)
        _refusal_test(name = subject + "_test", size = "small", message = message, target_under_test = subject)
        tests.append(subject + "_test")
    native.test_suite(name = name, tests = tests)
