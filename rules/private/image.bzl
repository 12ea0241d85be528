"""The seedfall_image rule."""

load("//rules/private/toolchain:tools.bzl", "ToolInfo")
load("//rules/private/toolchain:transitions.bzl", "to_image")
load(":manifest.bzl", "runfiles_path")

visibility("//rules/...")

ImageInfo = provider(
    doc = "A Linux program and its root file system.",
    fields = {
        "cpu": "A file that names the kind of CPU which the program sees. Whatever runs the program must depend on it.",
        "image": "The stored image.",
    },
)

def _host_cpu(ctx):
    cpu = ctx.actions.declare_file(ctx.label.name + ".seedfall/cpu")
    ctx.actions.run(
        executable = ctx.attr._runner[ToolInfo].files_to_run,
        arguments = [ctx.actions.args().add_all(["action", "cpu", "--out", cpu])],
        inputs = [ctx.info_file],  # It holds the host's name, so an output base that moves to another host asks again.
        outputs = [cpu],
        execution_requirements = {"no-cache": "1"},
        mnemonic = "SeedfallCPU",
        progress_message = "Checking that this machine can run %{label}",
    )
    return cpu

def _runfiles(ctx, info):
    """Returns an executable's tree of runfiles, by path in the tree. An empty file is None."""
    runfiles = info.default_runfiles
    if not runfiles:
        return {}
    tree = {runfiles_path(ctx, file): file for file in runfiles.files.to_list()}
    tree |= {ctx.workspace_name + "/" + link.path: link.target_file for link in runfiles.symlinks.to_list()}
    tree |= {link.path: link.target_file for link in runfiles.root_symlinks.to_list()}
    if all([file == info.files_to_run.executable for file in tree.values()]):
        return {}
    for name in runfiles.empty_filenames.to_list():
        tree[runfiles_path(ctx, struct(short_path = name))] = None
    if info.files_to_run.repo_mapping_manifest:
        tree["_repo_mapping"] = info.files_to_run.repo_mapping_manifest
    return tree

def _place(ctx, path, target):
    """Returns the files that one entry of the attribute files stands for, by their path in the image."""
    info = target[DefaultInfo]
    files = info.files.to_list()
    if not path.startswith("/"):
        fail("files: %r must be an absolute path" % path)
    if path.endswith("/"):
        placed = {path + file.basename: file for file in files}
        if len(placed) != len(files):
            fail("files[%r]: %s has two files of the same name" % (path, target.label))
        return placed
    if info.files_to_run and info.files_to_run.executable:
        tree = {path + ".runfiles/" + name: file for name, file in _runfiles(ctx, info).items()}
        return {path: info.files_to_run.executable} | tree
    if len(files) != 1:
        fail('files[%r]: %s has %d files. To put them in a directory, end the path with "/".' % (path, target.label, len(files)))
    return {path: files[0]}

def _image_impl(ctx):
    if not (ctx.attr.oci or ctx.attr.layers or ctx.attr.files):
        fail("the image is empty: set layers, oci or files")
    if not (ctx.attr.oci or ctx.attr.entrypoint):
        fail('entrypoint is required without oci, such as entrypoint = ["/usr/bin/redis-server"]')
    files = {}
    for path, target in ctx.attr.files.items():
        files |= _place(ctx, path, target)

    spec = ctx.actions.declare_file(ctx.label.name + ".seedfall/spec.json")
    ctx.actions.write(spec, json.encode({
        "entrypoint": ctx.attr.entrypoint,
        "env": ctx.attr.env,
        "files": {path: file.path if file else "" for path, file in files.items()},
        "layers": [layer.path for layer in ctx.files.layers],
        "oci": ctx.file.oci.path if ctx.attr.oci else "",
        "setup": ctx.attr.setup,
        "user": ctx.attr.user,
        "workdir": ctx.attr.workdir,
    }))
    image, cpu = ctx.actions.declare_file(ctx.label.name + ".img"), _host_cpu(ctx)
    inputs = [spec] + ctx.files.oci + ctx.files.layers + [file for file in files.values() if file]
    if ctx.attr.oci:
        # The blobs of an oci_image may be links to its layers and its base, which it gives as runfiles.
        inputs += ctx.attr.oci[DefaultInfo].default_runfiles.files.to_list()
    args = ctx.actions.args().add_all(["action", "image", "--spec", spec, "--out", image])
    if ctx.attr.setup:
        args.add("--cpu", cpu)
        inputs.append(cpu)
    ctx.actions.run(
        executable = ctx.attr._runner[ToolInfo].files_to_run,
        arguments = [args],
        inputs = inputs,
        outputs = [image],
        mnemonic = "SeedfallImage",
        progress_message = "Building the image %{label}" + (" and running its setup" if ctx.attr.setup else ""),
    )
    return [DefaultInfo(files = depset([image])), ImageInfo(image = image, cpu = cpu)]

seedfall_image = rule(
    implementation = _image_impl,
    attrs = {
        "entrypoint": attr.string_list(
            doc = "The program and its first arguments. A node's `args` follow. It replaces the entry point and the command of `oci`.",
        ),
        "env": attr.string_dict(doc = "Environment variables, over those of `oci`. A node's `env` goes over these."),
        "files": attr.string_keyed_label_dict(
            allow_files = True,
            doc = 'Files, directories and executables with their runfiles, by absolute path. A path that ends with "/" takes several files.',
        ),
        "layers": attr.label_list(allow_files = True, doc = "Tar files, plain or compressed with gzip, to unpack in order over `oci`."),
        "oci": attr.label(allow_single_file = True, doc = "The directory of an OCI image layout, as `oci_image` and `oci.pull` make."),
        "platform": attr.label(
            default = "//rules/private/toolchain:image_platform",
            doc = "The platform to build `files`, `layers` and `oci` for. It must be Linux on x86_64.",
        ),
        "setup": attr.string_list(doc = "A command to run once, in the simulator. The disk that it leaves becomes the image's."),
        "user": attr.string(doc = 'Who runs the program: a name or a number, and perhaps ":" and a group. The default is that of `oci`, or root.'),
        "workdir": attr.string(doc = "The directory that the program starts in. If it is missing it is made, and belongs to `user`."),
        "_runner": attr.label(default = "//rules/private:runner", providers = [ToolInfo]),
    },
    cfg = to_image,
    provides = [ImageInfo],
    doc = "A Linux program and its root file system, for the `binaries` of a `seedfall_test`.",
)
