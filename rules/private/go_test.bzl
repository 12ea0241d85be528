"""Starts a go_test on a simulated machine as Bazel would on a real one."""

visibility("//rules/...")

GoTestInfo = provider(
    doc = "How to start a go_test.",
    fields = {
        "args": "Its arguments.",
        "env": "Its environment.",
        "files": "Its runfiles, by their path on the disk.",
    },
)

_RUNFILES = "/runfiles"

def _runfiles(target, ctx):
    default = target[DefaultInfo]
    runfiles, workspace = default.default_runfiles, ctx.workspace_name + "/"

    # The test changes to its package's directory, which must exist. So an empty file stands in for the executable there.
    blank = ctx.actions.declare_file(ctx.label.name + ".seedfall/blank")
    ctx.actions.write(blank, "")
    files = {workspace + f.short_path: blank if f == default.files_to_run.executable else f for f in runfiles.files.to_list()}
    files |= {workspace + link.path: link.target_file for link in runfiles.symlinks.to_list()}
    files |= {link.path: link.target_file for link in runfiles.root_symlinks.to_list()}
    if default.files_to_run.repo_mapping_manifest:
        files["_repo_mapping"] = default.files_to_run.repo_mapping_manifest

    # A test of another repository reaches its directory through the main one's, which Bazel keeps with this file.
    if all([path.startswith(workspace + "../") or not path.startswith(workspace) for path in files]):
        files[workspace + ".runfile"] = blank
    return {_RUNFILES + "/" + path.removeprefix(workspace + "../"): file for path, file in files.items()}

def _go_test_impl(target, ctx):
    if not ctx.rule.kind.endswith("_test"):
        fail("%s is a %s. In seedfall_test, test must be a go_test; name other programs in binaries." % (ctx.label, ctx.rule.kind))
    args = [word for arg in ctx.rule.attr.args for word in ctx.tokenize(ctx.expand_location(arg, ctx.rule.attr.data))]
    env = {
        "BAZEL_TEST": "1",
        "RUNFILES_DIR": _RUNFILES,
        "TEST_SRCDIR": _RUNFILES,
        "TEST_TARGET": str(ctx.label) if ctx.label.repo_name else str(ctx.label).lstrip("@"),
        "TEST_TMPDIR": "/tmp",
        "TEST_UNDECLARED_OUTPUTS_DIR": "/tmp",
        "TEST_WORKSPACE": ctx.workspace_name,
    }
    return [GoTestInfo(
        # With this flag a test frames its results, and the engine reads them. It must win over a -test.v in args.
        args = ["-test.v=test2json"] + [arg for arg in args if arg.lstrip("-").partition("=")[0] != "test.v"],
        env = env | target[RunEnvironmentInfo].environment,
        files = _runfiles(target, ctx),
    )]

go_test_aspect = aspect(implementation = _go_test_impl, doc = "Reads a go_test's arguments, environment and runfiles.")
