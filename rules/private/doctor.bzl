"""NAME.doctor. It needs only the reports of the packages, so it builds even when a guest does not."""

load("@platforms//host:constraints.bzl", "HOST_CONSTRAINTS")
load("@rules_go//go:def.bzl", "GoArchive")
load("//rules/private/toolchain:archive.bzl", "require_guest_archive")
load("//rules/private/toolchain:transitions.bzl", "GUEST_ATTRS", "to_guest")
load(":image.bzl", "ImageInfo")
load(":manifest.bzl", "launch", "runfiles_path")

visibility("//rules/...")

def _reports(target):
    require_guest_archive(target)
    archive = target[GoArchive]
    return [archive.data.seedfall_report] + [dep.seedfall_report for dep in archive.transitive.to_list() if dep != archive.data]

def _doctor_impl(ctx):
    reports = {
        names: _reports(target)
        for target, names in zip(ctx.attr.binaries, ctx.attr.binary_names)
        if ImageInfo not in target
    } if ctx.attr.compat_overlay else {}
    content = {
        "label": str(ctx.label.same_package_label(ctx.attr.test_name)),
        "mode": "doctor",
        "reports": {names: [runfiles_path(ctx, file) for file in files] for names, files in reports.items()} if ctx.attr.compat_overlay else None,
    }
    return [launch(ctx, ctx.executable._runner, content, depset([file for files in reports.values() for file in files]))]

seedfall_doctor = rule(
    implementation = _doctor_impl,
    attrs = GUEST_ATTRS | {
        "binaries": attr.label_list(cfg = to_guest, providers = [[GoArchive], [ImageInfo]], doc = "The programs."),
        "binary_names": attr.string_list(doc = "For each program, its names in the config."),
        "test_name": attr.string(mandatory = True, doc = "The name of the test."),
        "_runner": attr.label(default = "//runner/cmd/seedfall", cfg = config.exec("host"), executable = True),
    },
    exec_groups = {"host": exec_group(exec_compatible_with = HOST_CONSTRAINTS)},
    executable = True,
    doc = "Lists what keeps programs from the simulator.",
)
