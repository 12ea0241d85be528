"""Builds the standard library with the std overlay."""

load(":compiler.bzl", "with_own_stdlib")
load(":shape.bzl", "require", "with_actions")
load(":tools.bzl", "GO_TOOLCHAIN")

visibility("private")

def emit_stdlib(go):
    """Stands in for rules_go's actions.stdlib.

    Args:
      go: a Go context.

    Returns:
      What rules_go's returns.
    """
    require(go, "context", ["actions", "sdk.root_file", "sdk.srcs"])
    seedfall = go.toolchain.seedfall
    if seedfall.own:
        return seedfall.stock.stdlib(with_own_stdlib(go))

    patched = go.actions.declare_directory("seedfall_std")
    overlay = go.actions.declare_file("seedfall_std.json")

    providers = seedfall.stock.stdlib(with_actions(go, inputs = [patched, overlay], env = {
        # Without -trimpath, overlaid files would carry the sandbox's path into the guest.
        "GOFLAGS": "-trimpath -overlay=" + overlay.path,
        # The go command refuses to overlay files under the module cache, and takes every path to be under an unset one.
        "GOMODCACHE": "/nonexistent",
    }))
    require(providers[-1], "standard library", ["libs", "root_file"])

    args = go.actions.args()
    args.add("-goroot", go.sdk.root_file.dirname)

    # rules_go copies the SDK's sources beside its output, and builds them there.
    args.add("-built-in", providers[-1].root_file.dirname)
    args.add("-out", patched.path).add("-overlay", overlay)
    go.actions.run(
        executable = seedfall.stdoverlay,
        arguments = [args],
        inputs = depset([go.sdk.root_file], transitive = [go.sdk.srcs]),
        outputs = [patched, overlay],
        mnemonic = "SeedfallStdOverlay",
        progress_message = "Deriving the simulator's standard library from the Go SDK",
        toolchain = GO_TOOLCHAIN,
    )
    return providers
