"""Makes tar layers from the packages of this machine's Debian or Ubuntu, so that the examples need no image registry."""

_LAYER = 'filegroup(name = "%s", srcs = ["%s.tar"], visibility = ["//visibility:public"])\n'
_SKIPPED = 'filegroup(name = "%s", target_compatible_with = ["@platforms//:incompatible"], visibility = ["//visibility:public"])\n'

def _debian_layers_impl(ctx):
    if not ctx.which("apt-get") or ctx.os.arch not in ("amd64", "x86_64"):
        ctx.file("BUILD.bazel", "".join([_SKIPPED % name for name in ctx.attr.layers]))
        return
    ctx.watch(ctx.attr._pack)
    ctx.report_progress("Downloading packages")
    result = ctx.execute(["bash", ctx.attr._pack] + ["%s=%s" % (name, ",".join(packages)) for name, packages in ctx.attr.layers.items()])
    if result.return_code:
        fail("packing Debian's packages failed:\n" + result.stderr)
    ctx.file("BUILD.bazel", "".join([_LAYER % (name, name) for name in ctx.attr.layers]))

debian_layers = repository_rule(
    implementation = _debian_layers_impl,
    attrs = {
        "layers": attr.string_list_dict(mandatory = True, doc = "The packages of each layer, by its name. Their dependencies come with them."),
        "_pack": attr.label(default = ":pack"),
    },
    doc = "A target for each layer. On a machine with no apt, or another CPU, Bazel skips whatever needs them.",
)
