"""A Go toolchain that wraps the user's wasip1 toolchain, and applies the overlays.

rules_go has no option for overlays. But it reaches the compiler only through the functions of its toolchain, so
replacing three of those needs no patch to rules_go or to users' targets.
"""

load(":archive.bzl", "emit_archive")
load(":compat.bzl", "CompatInfo")
load(":compiler.bzl", "CompilerInfo")
load(":shape.bzl", "replace", "require")
load(":stdlib.bzl", "emit_stdlib")
load(":tools.bzl", "GO_TOOLCHAIN")
load(":transitions.bzl", "to_stock")

visibility("private")

_StockInfo = provider(
    doc = "What the guests' toolchain is made from.",
    fields = {
        "compatoverlay": "The tool that chooses a package's files.",
        "stdoverlay": "The tool that patches the standard library.",
        "toolchain": "The user's wasip1 toolchain.",
    },
)

def _stock_toolchain_impl(ctx):
    return [_StockInfo(
        compatoverlay = ctx.attr._compatoverlay[DefaultInfo].files_to_run,
        stdoverlay = ctx.attr._stdoverlay[DefaultInfo].files_to_run,
        toolchain = ctx.toolchains[GO_TOOLCHAIN],
    )]

stock_toolchain = rule(
    implementation = _stock_toolchain_impl,
    attrs = {
        "_compatoverlay": attr.label(default = "//overlays/cmd/compatoverlay", cfg = "exec", executable = True),
        "_stdoverlay": attr.label(default = "//overlays/cmd/stdoverlay", cfg = "exec", executable = True),
    },
    cfg = to_stock,
    toolchains = [GO_TOOLCHAIN],
    doc = "Finds the user's wasip1 toolchain, and builds the overlays' tools with the same SDK.",
)

def _emit_link(go, gc_linkopts = [], **kwargs):
    # A binary's own -s would drop the names of functions, which the engine needs.
    kept = [option for option in gc_linkopts if option not in ("-s", "-s=true")]
    return go.toolchain.seedfall.stock.link(go, gc_linkopts = kept, **kwargs)

def _guest_toolchain_impl(ctx):
    stock = ctx.attr.stock[_StockInfo]
    require(stock.toolchain, "toolchain", ["actions.archive", "actions.link", "actions.stdlib"])
    return [replace(
        stock.toolchain,
        platform_common.ToolchainInfo,
        actions = replace(stock.toolchain.actions, archive = emit_archive, link = _emit_link, stdlib = emit_stdlib),
        seedfall = struct(
            amendments = ctx.attr._amendments[CompatInfo].packages,
            compat = ctx.attr.compat,
            compatoverlay = stock.compatoverlay,
            debug = ctx.attr.debug,
            own = ctx.attr.own[CompilerInfo] if ctx.attr.own else None,
            race = ctx.attr.race,
            stdoverlay = stock.stdoverlay,
            stock = stock.toolchain.actions,
        ),
    )]

guest_toolchain = rule(
    implementation = _guest_toolchain_impl,
    attrs = {
        "compat": attr.bool(mandatory = True, doc = "Whether packages are compiled from their Linux files."),
        "debug": attr.bool(doc = "Whether packages are described to the debugger."),
        "own": attr.label(providers = [CompilerInfo], doc = "Our own compiler, if debug or race needs it."),
        "race": attr.bool(doc = "Whether packages are compiled for the race detector."),
        "stock": attr.label(mandatory = True, providers = [_StockInfo], doc = "The toolchain to wrap."),
        "_amendments": attr.label(default = ":compat", providers = [CompatInfo]),
    },
    doc = "The Go toolchain that builds guests.",
)
