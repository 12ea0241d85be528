"""NAME.debug. It compiles the programs a second time, only for the descriptions of their code, and runs those that were tested."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@platforms//host:constraints.bzl", "HOST_CONSTRAINTS")
load("@rules_go//go:def.bzl", "GoArchive", "go_context")
load("//rules/private/toolchain:tools.bzl", "GO_TOOLCHAIN")
load("//rules/private/toolchain:transitions.bzl", "GUEST_ATTRS", "to_described_guest")
load(":manifest.bzl", "launcher", "runfiles_path")
load(":world.bzl", "WorldInfo")

visibility("//rules/...")

_DescribedInfo = provider(
    doc = "A program's packages, with their descriptions.",
    fields = {
        "archives": "A depset of archives, and of the directory of the standard library.",
        "sdk_file": "A file at the top of the Go SDK.",
    },
)

def _described_impl(target, ctx):
    if GoArchive not in target:
        return []
    go = go_context(ctx, embed = [], go_context_data = ctx.attr._go_context_data)
    packages = [package.file for package in target[GoArchive].transitive.to_list()]
    return [_DescribedInfo(archives = depset(packages, transitive = [go.stdlib.libs]), sdk_file = go.sdk.root_file)]

_described_aspect = aspect(
    implementation = _described_impl,
    attrs = {"_go_context_data": attr.label(default = "@rules_go//:go_context_data")},
    toolchains = [GO_TOOLCHAIN],
    doc = "Finds the archives of a program, and those of the standard library that it is built on.",
)

def _archive(file):
    return file.path if file.extension == "a" else None

def _probe(ctx, name, guest, described):
    wasm = ctx.actions.declare_file("%s.probed/%s/guest.wasm" % (ctx.label.name, name))
    symbols = ctx.actions.declare_file("symbols", sibling = wasm)
    cache = ctx.actions.declare_directory("cache", sibling = wasm)
    args = ctx.actions.args().use_param_file("@%s").set_param_file_format("multiline")
    args.add("--wasm", guest.linked).add("--out", wasm).add("--symbols", symbols)
    args.add_all("--cache", [cache], expand_directories = False)
    args.add("--engine", ctx.attr._engine[BuildSettingInfo].value)
    args.add_all("--", described.archives, map_each = _archive)
    ctx.actions.run(
        executable = ctx.executable._builder,
        arguments = ["action", "probe", args],
        inputs = depset([guest.linked], transitive = [described.archives]),
        outputs = [wasm, symbols, cache],
        mnemonic = "SeedfallProbe",
        progress_message = "Compiling %s of %%{label} for the debugger" % name,
    )
    return struct(wasm = wasm, symbols = symbols, cache = cache)

def _debug_impl(ctx):
    world = ctx.attr.world[WorldInfo]
    content = {"guests": {}, "sources": {}, "symbols": {}}
    files = []
    for target, joined in zip(ctx.attr.binaries, ctx.attr.binary_names):
        if _DescribedInfo not in target:
            continue
        names, described = joined.split(","), target[_DescribedInfo]
        guest = world.guests[names[0]]
        probed = _probe(ctx, names[0], guest, described)
        for name in names:
            content["guests"][name] = {"cache": runfiles_path(ctx, probed.cache), "wasm": runfiles_path(ctx, probed.wasm)}
            content["symbols"][name] = runfiles_path(ctx, probed.symbols)
        sources = [file for package in guest.packages.to_list() for file in package.srcs if file.extension == "go"]
        content["sources"].update({file.path.removeprefix(file.root.path + "/"): runfiles_path(ctx, file) for file in sources})
        content["sdk_file"] = runfiles_path(ctx, described.sdk_file)
        files += [probed.wasm, probed.symbols, probed.cache, described.sdk_file] + sources
    test = ctx.label.same_package_label(ctx.attr.test_name)
    return [launcher(ctx, runner = ctx.executable._runner, mode = "debug", test = test, world = world, debugging = struct(content = content, files = files))]

seedfall_debug = rule(
    implementation = _debug_impl,
    attrs = GUEST_ATTRS | {
        "binaries": attr.label_list(aspects = [_described_aspect], cfg = to_described_guest, doc = "The programs."),
        "binary_names": attr.string_list(doc = "For each program, its names in the config, separated by commas."),
        "test_name": attr.string(mandatory = True, doc = "The name of the test, for the commands that it prints."),
        "world": attr.label(mandatory = True, providers = [WorldInfo], doc = "What to run."),
        "_builder": attr.label(default = "//runner/cmd/seedfall", cfg = "exec", executable = True),
        "_engine": attr.label(default = "//rules:engine", providers = [BuildSettingInfo], doc = "What runs the guests."),
        "_runner": attr.label(default = "//runner/cmd/seedfall", cfg = config.exec("host"), executable = True),
    },
    exec_groups = {"host": exec_group(exec_compatible_with = HOST_CONSTRAINTS)},
    executable = True,
    doc = "Opens a run of a test in the debugger.",
)
