"""The seedfall_test macro."""

load("//rules/private/toolchain:compat.bzl", "compat_group")
load("//rules/private/toolchain:priority.bzl", "FORCE_TOOLCHAINS")
load(":debug.bzl", "seedfall_debug")
load(":default.bzl", "default_config")
load(":doctor.bzl", "seedfall_doctor")
load(":sibling.bzl", "TOOLS", "seedfall_sibling")
load(":sweep.bzl", sweep_test = "seedfall_test")
load(":world.bzl", "seedfall_world")

visibility("//rules/...")

# The attributes of the test that its helper targets share.
_INHERITED = ["compatible_with", "deprecation", "exec_compatible_with", "restricted_to", "target_compatible_with"]

_PUNCTUATION = "_-."

def _is_name(name):
    return type(name) == "string" and name[:1].isalnum() and all([c.isalnum() or c in _PUNCTUATION for c in name.elems()])

def _by_label(name, binaries, test):
    """Inverts binaries into a dict keyed by label. One program may have several names."""
    if type(binaries) != "dict" or not (binaries or test):
        fail('%s: binaries must map names to go_binary targets, such as {"server": ":server"}; got %r' % (name, binaries))
    if test and "test" in binaries:
        fail('%s: binaries: the name "test" belongs to the attribute test' % name)
    names = {}
    for key, label in binaries.items():
        if not _is_name(key):
            fail("%s: binaries: the name %r must be letters, digits and %r, and start with a letter or digit" % (name, key, _PUNCTUATION))
        if type(label) not in ("string", "Label"):
            fail("%s: binaries[%r] must be one label; got %r" % (name, key, label))
        names.setdefault(native.package_relative_label(label), []).append(key)
    return names

def _one_compat(name, compat, compat_overlay, tags):
    """Returns one label for a list of seedfall_compat. Tests that have the same label share the build of their guests."""
    if compat and not compat_overlay:
        fail("%s: compat has no effect with compat_overlay = False" % name)
    if len(compat) < 2:
        return compat[0] if compat else None
    compat_group(name = name + ".compat", members = compat, tags = tags, testonly = False, visibility = ["//visibility:public"])
    return name + ".compat"

def seedfall_test(
        *,
        name,
        binaries = {},
        config = None,
        test = None,
        seeds = "1-100",
        seeds_per_action = 1,
        deps = [],
        data = [],
        golden = None,
        pins = [],
        compat = [],
        compat_overlay = True,
        net_overlay = True,
        race = False,
        **kwargs):
    """Runs programs in a simulated world, once for each seed.

    Also declares `NAME.replay`, which runs one seed and prints its trace, and the tools `NAME.debug`, `NAME.shrink`,
    `NAME.cause`, `NAME.explore`, `NAME.verify`, `NAME.pin` and `NAME.doctor`.

    Args:
      name: the name of the test.
      binaries: the programs, by the names that the config uses. Each is a `go_binary`, a main `go_library` or a
        `seedfall_image`.
      config: the jsonnet file that describes nodes, workload and faults. With none, the binary "client" or
        "workload" drives a node for each of the others, under a swarm of the standard faults.
      test: a `go_test`, which the config knows as the binary "test". With no config, it is the workload.
      seeds: the seeds to run, such as "1-50,77". `--@seedfall//rules:seeds` overrides it.
      seeds_per_action: how many seeds share an action, for seeds that cost less than Bazel spends on one.
      deps: files and filegroups that the config imports.
      data: files to put on every disk, at "/" and their path in the workspace.
      golden: the files of this package that the config's `golden` names. Any list, even an empty one, also declares
        `NAME.update`, which rewrites them.
      pins: files that `NAME.pin` has written. The test plays each, and passes only if none fails or is stale.
      compat: `seedfall_compat` targets, which change the files of packages.
      compat_overlay: whether packages are compiled from their Linux files, or else from their wasip1 files.
      net_overlay: whether package net reaches the simulated network, or else only `sim.Listen` and `sim.Dial` do.
      race: whether the programs are built with the race detector, so that a data race fails its seed.
      **kwargs: attributes common to all tests, such as `size`, `tags` and `visibility`.
    """
    tags = kwargs.pop("tags", None) or []
    helper = {key: kwargs[key] for key in _INHERITED if key in kwargs} | {
        "tags": depset(tags + ["manual"]).to_list(),
        "testonly": kwargs.get("testonly", True),
    }
    world = name + ".world"
    names = _by_label(name, binaries, test)
    compat = _one_compat(name, compat, compat_overlay, helper["tags"])
    tests = [test] if test else []
    binary_names = [",".join(keys) for keys in names.values()]

    # The doctor and the debugger each build the programs in a way of their own.
    rebuilding = helper | {
        "binaries": names.keys() + tests,
        "binary_names": binary_names + ["test" for _ in tests],
        "compat": compat,
        "compat_overlay": compat_overlay,
        "force_toolchains": FORCE_TOOLCHAINS,
        "race": race,
        "test_name": name,
        "visibility": kwargs.get("visibility"),
    }
    seedfall_doctor(name = name + ".doctor", **rebuilding)
    seedfall_world(
        name = world,
        binaries = names.keys(),
        binary_names = binary_names,
        compat = compat,
        compat_overlay = compat_overlay,
        config = config or default_config(name, binaries.keys(), test, **helper),
        config_is_default = not config,
        force_toolchains = FORCE_TOOLCHAINS,
        net_overlay = net_overlay,
        race = race,
        test = tests,
        data = data,
        deps = deps,
        golden = golden,
        visibility = ["//visibility:private"],
        **helper
    )
    seedfall_debug(name = name + ".debug", world = world, **rebuilding)
    sweep_test(
        name = name,
        pins = pins,
        seeds = seeds,
        seeds_per_action = seeds_per_action,
        size = kwargs.pop("size", "medium" if test else "small"),  # It only reads results, unless it has a --test_filter.
        tags = depset(tags + ["seedfall"]).to_list(),
        world = world,
        **kwargs
    )
    for mode in TOOLS + ([] if golden == None else ["update"]):
        seedfall_sibling(
            name = name + "." + mode,
            args = ["--seeds=" + seeds.replace(" ", "")] if mode == "verify" and type(seeds) == "string" else [],
            mode = mode,
            pins = pins if mode == "verify" else [],
            test_name = name,
            visibility = kwargs.get("visibility"),
            world = world,
            **helper
        )
