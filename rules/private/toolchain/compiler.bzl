"""Compiles guests for the race detector and the debugger. overlays/compiler says why those need a compiler of their own."""

load(":shape.bzl", "replace")
load(":tools.bzl", "GO_TOOLCHAIN")
load(":transitions.bzl", "to_stock")

visibility("private")

# As in overlays/compiler.
RACE_TAG = "race"
_RACE_FLAGS = ["-race", "-d=checkptr=0"]
_DEBUG_FLAGS = ["-d=seedfall=on"]

CompilerInfo = provider(
    doc = "The tools that build for the race detector and the debugger.",
    fields = {
        "compiler": "The user's Go compiler, built again with seedfall's changes.",
        "tools": "The tool that builds that and the standard library.",
    },
)

def _sdk_files(sdk):
    return depset([sdk.go, sdk.root_file], transitive = [sdk.headers, sdk.srcs, sdk.tools])

def _own_compiler_impl(ctx):
    sdk = ctx.toolchains[GO_TOOLCHAIN].sdk
    tools = ctx.attr._tools[DefaultInfo].files_to_run
    compiler = ctx.actions.declare_file(ctx.label.name + (".exe" if sdk.go.extension == "exe" else ""))
    ctx.actions.run(
        executable = tools,
        arguments = ["-goroot", sdk.root_file.dirname, "-compiler", compiler.path],
        inputs = _sdk_files(sdk),
        outputs = [compiler],
        mnemonic = "SeedfallRaceCompiler",
        progress_message = "Building the Go compiler for the race detector and the debugger",
        toolchain = GO_TOOLCHAIN,
    )
    return [CompilerInfo(compiler = compiler, tools = tools)]

own_compiler = rule(
    implementation = _own_compiler_impl,
    attrs = {"_tools": attr.label(default = "//overlays/cmd/compilertools", cfg = "exec", executable = True)},
    cfg = to_stock,
    toolchains = [GO_TOOLCHAIN],
    doc = "Builds the compiler once, whatever the guests' flags are.",
)

def compiler_flags(seedfall):
    """Returns the flags for our compiler, given the field seedfall of a toolchain."""
    return (_RACE_FLAGS if seedfall.race else []) + (_DEBUG_FLAGS if seedfall.debug else [])

def with_own_stdlib(go):
    """Returns a Go context in which rules_go's action for the standard library is replaced by ours.

    Args:
      go: a Go context.

    Returns:
      The new context.
    """
    seedfall = go.toolchain.seedfall
    own = seedfall.own

    def run(**action):
        if action["mnemonic"] != "GoStdlib":
            go.actions.run(**action)
            return
        args = go.actions.args().add("-goroot", go.sdk.root_file.dirname).add("-compiler", own.compiler)
        args.add("-pkg", action["outputs"][0].path).add_all(go.mode.tags, before_each = "-tag")
        args.add_all([flag for flag, on in [("-race", seedfall.race), ("-debug", seedfall.debug)] if on])
        go.actions.run(
            executable = own.tools,
            arguments = [args],
            inputs = depset([own.compiler], transitive = [_sdk_files(go.sdk)]),
            outputs = action["outputs"],
            env = {"GOEXPERIMENT": go.env["GOEXPERIMENT"]},
            mnemonic = "SeedfallDebugStdlib" if seedfall.debug else "SeedfallRaceStdlib",
            progress_message = "Building the simulator's standard library for the " + ("debugger" if seedfall.debug else "race detector"),
            toolchain = GO_TOOLCHAIN,
        )

    return replace(go, actions = replace(go.actions, run = run))

def with_own_compiler(go):
    """Returns a Go context that compiles with the tools that lie beside our standard library.

    Args:
      go: a Go context.

    Returns:
      The new context.
    """

    def builder_args(context, *args, **kwargs):
        # Of two values of a flag, the last counts.
        built = go.builder_args(context, *args, **kwargs).add("-sdk", go.stdlib.root_file.dirname)
        return built.add("-tags", RACE_TAG) if go.toolchain.seedfall.race else built

    return replace(go, builder_args = builder_args)
