"""A C++ toolchain for the platforms of guests.

No C is compiled into a guest. But Bazel analyses each `cdeps` and `data` of a Go library, used or not, and refuses a
`cc_library` for a platform that has no toolchain. So these platforms borrow the one that builds tools.
"""

visibility("private")

_CC_TOOLCHAIN = Label("@bazel_tools//tools/cpp:toolchain_type")

_FoundInfo = provider(doc = "The outcome of looking for a toolchain.", fields = {"toolchain": "A ToolchainInfo, or None."})

def _find_cc_impl(ctx):
    return [_FoundInfo(toolchain = ctx.toolchains[_CC_TOOLCHAIN])]

find_cc = rule(
    implementation = _find_cc_impl,
    toolchains = [config_common.toolchain_type(_CC_TOOLCHAIN, mandatory = False)],
    doc = "Finds the C++ toolchain of its platform, if there is one.",
)

def _borrowed_cc_impl(ctx):
    # From the second, find_cc_toolchain returns None, as it does where no toolchain matches.
    return [ctx.attr.lender[_FoundInfo].toolchain or platform_common.ToolchainInfo(cc = None, cc_provider_in_toolchain = True)]

borrowed_cc = rule(
    implementation = _borrowed_cc_impl,
    attrs = {"lender": attr.label(mandatory = True, cfg = "exec", providers = [_FoundInfo], doc = "A find_cc.")},
    doc = "The C++ toolchain of the machines that run actions.",
)
