"""Turns a Go program that was built for the simulator into a guest."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_go//go:def.bzl", "GoArchive", "GoInfo", "go_context", "new_go_info")
load("//rules/private/toolchain:archive.bzl", "require_guest_archive")
load("//rules/private/toolchain:shape.bzl", "replace")
load("//rules/private/toolchain:tools.bzl", "GO_TOOLCHAIN", "ToolInfo")

visibility("//rules/...")

GuestInfo = provider(
    doc = "A program that the engine can load.",
    fields = {
        "cache": "The directory that holds its machine code.",
        "catalog": "The properties that its sources state, or None if it imports no package that can.",
        "linked": "The program as the linker left it.",
        "packages": "A depset of the GoArchiveData of all its packages.",
        "wasm": "The rewritten module.",
    },
)

def _link_library(target, ctx):
    go = go_context(ctx, embed = [target], go_context_data = ctx.attr._go_context_data)
    name = ctx.label.name + ".seedfall_main"
    source = new_go_info(go, struct(embed = [target]), name = name, importable = False, is_main = True)
    linked = ctx.actions.declare_file(name + ".wasm")

    # rules_go looks for the rule's tags in a place where an aspect has none.
    go = replace(go, _ctx = struct(attr = ctx.rule.attr, runfiles = ctx.runfiles))
    go.binary(go, source = source, executable = linked)
    return linked

_PROPERTY_PACKAGES = ["github.com/antithesishq/antithesis-sdk-go/assert", "github.com/seedfall/seedfall/sim"]

def _catalog(target, ctx, linked):
    packages = target[GoArchive].transitive.to_list()
    if not any([package.importpath in _PROPERTY_PACKAGES for package in packages]):
        return None
    sources = depset([file for package in packages for file in package.srcs])
    catalog = ctx.actions.declare_file(ctx.label.name + ".seedfall/catalog.json")
    args = ctx.actions.args().use_param_file("@%s").set_param_file_format("multiline")
    args.add("--wasm", linked).add("--out", catalog).add_all("--", sources)
    ctx.actions.run(
        executable = ctx.attr._runner[ToolInfo].files_to_run,
        arguments = ["action", "catalog", args],
        inputs = depset([linked], transitive = [sources]),
        outputs = [catalog],
        mnemonic = "SeedfallCatalog",
        progress_message = "Listing the properties of %{label}",
        toolchain = None,
    )
    return catalog

def _guest_impl(target, ctx):
    # required_providers cannot do this, since the rules of rules_go 0.60 do not advertise GoArchive.
    if GoArchive not in target:
        return []
    require_guest_archive(target)
    linked = target[DefaultInfo].files_to_run.executable if GoInfo not in target else _link_library(target, ctx)
    if not linked:
        fail("%s is not an executable. In binaries, name the go_library that it embeds instead." % ctx.label)

    wasm = ctx.actions.declare_file(ctx.label.name + ".seedfall/guest.wasm")
    cache = ctx.actions.declare_directory(ctx.label.name + ".seedfall/cache")
    args = ctx.actions.args().add_all(["action", "prepare", "--wasm", linked, "--out", wasm])
    args.add_all("--cache", [cache], expand_directories = False)
    args.add("--engine", ctx.attr._engine[BuildSettingInfo].value)

    # Flag and value are one argument, since the runner takes any argument that starts with "@" for a flag file.
    args.add(ctx.label, format = "--name=%s")
    ctx.actions.run(
        executable = ctx.attr._runner[ToolInfo].files_to_run,
        arguments = [args],
        inputs = [linked],
        outputs = [wasm, cache],
        mnemonic = "SeedfallPrepare",
        progress_message = "Compiling %{label} for the simulator",
        toolchain = None,
    )
    return [GuestInfo(wasm = wasm, linked = linked, cache = cache, catalog = _catalog(target, ctx, linked), packages = target[GoArchive].transitive)]

guest_aspect = aspect(
    implementation = _guest_impl,
    attrs = {
        "_engine": attr.label(default = "//rules:engine", providers = [BuildSettingInfo], doc = "What to compile it for."),
        "_go_context_data": attr.label(default = "@rules_go//:go_context_data"),
        "_runner": attr.label(default = "//rules/private:runner", providers = [ToolInfo]),
    },
    toolchains = [GO_TOOLCHAIN],
    doc = "Prepares a go_binary or a main go_library. As an aspect, it runs once however many tests name the program.",
)
