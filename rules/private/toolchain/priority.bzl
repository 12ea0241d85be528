"""Finds out whether Bazel chooses our Go toolchains by itself, as it does when they are registered before rules_go's."""

load(":tools.bzl", "GO_TOOLCHAIN")
load(":transitions.bzl", "to_platform")

visibility("//rules/...")

FORCE_TOOLCHAINS = select({
    Label(":ours_come_first"): False,
    "//conditions:default": True,
})

def _comes_first_impl(ctx):
    return [config_common.FeatureFlagInfo(value = str(hasattr(ctx.toolchains[GO_TOOLCHAIN], "seedfall")))]

comes_first = rule(
    implementation = _comes_first_impl,
    attrs = {"platform": attr.label(mandatory = True, doc = "A platform of guests.")},
    cfg = to_platform,
    toolchains = [GO_TOOLCHAIN],
    doc = 'A flag for a config_setting: "True" if the Go toolchain of the platform is ours.',
)
