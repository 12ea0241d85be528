"""Gathers all that decides a run, besides its seed."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_go//go:def.bzl", "GoArchive")
load("//rules/private/toolchain:transitions.bzl", "GUEST_ATTRS", "to_guest")
load(":go_test.bzl", "GoTestInfo", "go_test_aspect")
load(":guest.bzl", "GuestInfo", "guest_aspect")
load(":image.bzl", "ImageInfo")

visibility("//rules/...")

WorldInfo = provider(
    doc = "All that decides a run, besides its seed.",
    fields = {
        "cpu": "The file that names the kind of CPU which the images see, or None if there is no image.",
        "data": "Files and directories for every disk, by absolute path.",
        "files": "A depset of all the files that a seed needs.",
        "golden": "Golden files, by their path in the package. No seed depends on them.",
        "guests": "GuestInfos by name.",
        "images": "Stored images by name.",
        "options": "More entries for a manifest, which name no file.",
        "plan": "The evaluated config.",
    },
)

def _import_root(file):
    return "/".join([part for part in (file.root.path, file.owner.workspace_root) if part]) or None

def _evaluate(ctx, binaries):
    plan = ctx.actions.declare_file(ctx.label.name + ".plan.json")
    sources = [ctx.file.config] + ctx.files.deps
    args = ctx.actions.args().use_param_file("@%s").set_param_file_format("multiline")
    args.add("--config", ctx.file.config)
    args.add_all(ctx.files.deps, before_each = "--lib")
    args.add_all(sources, before_each = "--root", map_each = _import_root, uniquify = True, expand_directories = False)
    args.add_all(binaries, before_each = "--binary")
    args.add("--out", plan)
    ctx.actions.run(
        executable = ctx.executable._runner,
        arguments = ["action", "config", args],
        inputs = sources,
        outputs = [plan],
        mnemonic = "SeedfallConfig",
        progress_message = "Evaluating %{input}",
    )
    return plan

def _disk_path(file):
    if file.short_path.startswith("../"):
        return "/external/" + file.short_path.removeprefix("../")  # buildifier: disable=external-path
    return "/" + file.short_path

def _golden_path(ctx, file):
    if not file.is_source or file.owner.same_package_label(ctx.label.name) != ctx.label:
        fail("%s: golden: %s must be a source file of this package" % (ctx.label, file.short_path))
    return file.owner.name

def _world_impl(ctx):
    targets = {name: target for target, names in zip(ctx.attr.binaries, ctx.attr.binary_names) for name in names.split(",")}
    guests = {name: target[GuestInfo] for name, target in targets.items() if ImageInfo not in target}
    images = {name: target[ImageInfo].image for name, target in targets.items() if ImageInfo in target}
    cpus = [targets[name][ImageInfo].cpu for name in sorted(images)[:1]]
    data = {_disk_path(f): f for f in ctx.files.data}
    options = {} if ctx.attr.net_overlay else {"no_net": True}
    if ctx.attr.config_is_default:
        options["default_config"] = True
    engine = ctx.attr._engine[BuildSettingInfo].value
    if engine != "auto":
        options["engine"] = engine
    for target in ctx.attr.test:
        guests["test"], test = target[GuestInfo], target[GoTestInfo]
        options["test"] = {"args": test.args, "env": test.env}
        data |= test.files
    plan = _evaluate(ctx, sorted(guests | images))
    programs = [f for guest in guests.values() for f in (guest.wasm, guest.cache)] + images.values()
    files = depset([plan] + programs + cpus + data.values())
    golden = {_golden_path(ctx, f): f for f in ctx.files.golden}
    return [
        DefaultInfo(files = files),
        WorldInfo(
            guests = guests,
            images = images,
            cpu = cpus[0] if cpus else None,
            plan = plan,
            data = data,
            options = options,
            golden = golden,
            files = files,
        ),
    ]

seedfall_world = rule(
    implementation = _world_impl,
    attrs = GUEST_ATTRS | {
        # Two lists, since a transition on a dict of labels crashes Bazel.
        "binaries": attr.label_list(aspects = [guest_aspect], cfg = to_guest, providers = [[GoArchive], [ImageInfo]], doc = "The programs."),
        "binary_names": attr.string_list(doc = "For each program, its names in the config, separated by commas."),
        "config": attr.label(
            mandatory = True,
            allow_single_file = [".jsonnet", ".libsonnet", ".json"],
            doc = "The config.",
        ),
        "config_is_default": attr.bool(doc = "Whether the macro chose the config, as the user named none."),
        "data": attr.label_list(allow_files = True, doc = "Files for every disk."),
        "deps": attr.label_list(allow_files = True, doc = "Files that the config may import."),
        "golden": attr.label_list(allow_files = True, doc = "Files that outputs must match."),
        "net_overlay": attr.bool(default = True, doc = "Whether package net reaches the simulated network."),
        "test": attr.label_list(aspects = [guest_aspect, go_test_aspect], cfg = to_guest, providers = [GoArchive], doc = "A go_test, or none."),
        "_engine": attr.label(default = "//rules:engine", providers = [BuildSettingInfo], doc = "What runs the guests."),
        "_runner": attr.label(default = "//runner/cmd/seedfall", cfg = "exec", executable = True),
    },
    doc = "Builds the guests and evaluates the config of a seedfall_test.",
)
