"""A test's siblings: the targets beside it, such as NAME.replay. Building one runs no seed."""

load("@platforms//host:constraints.bzl", "HOST_CONSTRAINTS")
load(":manifest.bzl", "launcher")
load(":world.bzl", "WorldInfo")

visibility("//rules/...")

# The siblings that every test has.
TOOLS = ["replay", "shrink", "cause", "explore", "verify", "pin"]

def _sibling_impl(ctx):
    test = ctx.label.same_package_label(ctx.attr.test_name)
    return [launcher(
        ctx,
        runner = ctx.executable._runner,
        mode = ctx.attr.mode,
        test = test,
        world = ctx.attr.world[WorldInfo],
        pins = {pin.short_path: pin for pin in ctx.files.pins},
    )]

seedfall_sibling = rule(
    implementation = _sibling_impl,
    attrs = {
        "mode": attr.string(mandatory = True, values = TOOLS + ["update"], doc = "What the target does."),
        "pins": attr.label_list(allow_files = [".json"], doc = "Regressions to play, for the mode verify."),
        "test_name": attr.string(mandatory = True, doc = "The name of the test, for the commands that it prints."),
        "world": attr.label(mandatory = True, providers = [WorldInfo], doc = "What to run."),
        "_runner": attr.label(default = "//runner/cmd/seedfall", cfg = config.exec("host"), executable = True),
    },
    # `bazel run` starts it on the user's machine. If actions run there too, it is the runner that the sweep has built.
    exec_groups = {"host": exec_group(exec_compatible_with = HOST_CONSTRAINTS)},
    executable = True,
    doc = "Runs the seedfall command on a test's world.",
)
