"""Compiles a package from the files that overlays/compat chooses."""

load("@rules_go//go:def.bzl", "GoArchive", "GoArchiveData", "GoInfo")
load(":compiler.bzl", "RACE_TAG", "compiler_flags", "with_own_compiler")
load(":shape.bzl", "replace", "require", "with_actions")
load(":tools.bzl", "GO_TOOLCHAIN")

visibility("//rules/...")

def require_guest_archive(target):
    """Fails unless a Go target was compiled by our toolchain."""
    if not hasattr(target[GoArchive].data, "seedfall_report"):
        fail(("%s sets goos or goarch, so it cannot be rebuilt for the simulator. " +
              "In binaries, name the go_library that it embeds instead.") % target.label)

_NO_AMENDMENT = struct(exclude = [], platform = "", srcs = [])

def _root(file):
    return file.root.path or None

def _below_root(file, path):
    return path.removeprefix(file.root.path).removeprefix("/")

def _directory(file):
    return _below_root(file, file.dirname)

def _dep(data):
    paths = [data.importmap, data.export_file.path, data.seedfall_report.path]
    return ["=".join([name] + paths) for name in [data.importpath] + list(data.importpath_aliases)]

def _choose_files(go, source, suffix):
    # A go_test compiles the same source several times.
    testfilter = getattr(source, "testfilter", None)
    name = ".".join([part for part in (source.name, testfilter, "seedfall" + suffix) if part])
    chosen = go.actions.declare_directory(name + ".srcs")
    report = go.actions.declare_file(name + ".report")
    deps = [dep.data for dep in source.deps]

    args = go.actions.args().use_param_file("@%s").set_param_file_format("multiline")
    args.add("-package", source.importpath)
    args.add("-std", "%s/%s_%s" % (go.stdlib.root_file.path, go.mode.goos, go.mode.goarch))
    args.add("-out", chosen.path).add("-report", report)
    amendment = go.toolchain.seedfall.amendments.get(source.importpath, _NO_AMENDMENT)
    args.add_all(amendment.exclude, before_each = "-exclude").add_all(amendment.srcs, before_each = "-add")
    args.add("-platform=" + amendment.platform)
    if testfilter:
        args.add("-testfilter", testfilter)
    args.add_all(list(go.mode.tags) + ([RACE_TAG] if go.toolchain.seedfall.race else []), before_each = "-tag")
    args.add_all(deps, before_each = "-dep", map_each = _dep)
    args.add_all(source.srcs + amendment.srcs, before_each = "-root", map_each = _root, uniquify = True, expand_directories = False)
    args.add_all("--", source.srcs)
    go.actions.run(
        executable = go.toolchain.seedfall.compatoverlay,
        arguments = [args],
        inputs = depset(
            source.srcs + amendment.srcs + [file for dep in deps for file in (dep.export_file, dep.seedfall_report)],
            transitive = [go.stdlib.libs],
        ),
        outputs = [chosen, report],
        # The experiments decide which goexperiment build tags are set.
        env = {key: go.env[key] for key in ("GOARCH", "GOEXPERIMENT", "GOOS")},
        mnemonic = "SeedfallCompat",
        progress_message = "Choosing the Linux files of %{label}",
        toolchain = GO_TOOLCHAIN,
    )
    return chosen, report

def _gate(go, report):
    """Returns a file whose action fails if the package cannot be simulated. The report still builds, for NAME.doctor."""
    passed = go.actions.declare_file(report.basename + ".passed", sibling = report)
    go.actions.run(
        executable = go.toolchain.seedfall.compatoverlay,
        arguments = ["gate", report.path, passed.path],
        inputs = [report],
        outputs = [passed],
        mnemonic = "SeedfallBlockers",
        progress_message = "Looking for what keeps %{label} from the simulator",
        toolchain = GO_TOOLCHAIN,
    )
    return passed

def _with_embed_dirs(go, chosen, originals):
    """Lets go:embed in the chosen files see what lies beside the originals."""

    def tool_args(context):
        args = go.tool_args(context)

        # rules_go wants a file that embeds to lie directly in the first directory that holds it.
        args.add("-embedroot", chosen.root.path).add("-embedlookupdir", _below_root(chosen, chosen.path))
        return args.add_all(
            originals,
            before_each = "-embedlookupdir",
            map_each = _directory,
            uniquify = True,
            expand_directories = False,
        )

    return replace(go, tool_args = tool_args)

def emit_archive(go, source = None, **kwargs):
    """Stands in for rules_go's actions.archive.

    Args:
      go: a Go context.
      source: a GoInfo.
      **kwargs: passed on.

    Returns:
      A GoArchive.
    """
    require(go, "context", ["actions", "env", "mode.goarch", "mode.goos", "mode.tags", "nogo", "stdlib.libs", "stdlib.root_file", "tool_args"])
    require(source, "GoInfo", ["deps", "embedsrcs", "gc_goopts", "importpath", "is_main", "name", "srcs"])
    seedfall = go.toolchain.seedfall

    # nogo checks the build that users ship.
    go = replace(go, nogo = None)
    compiled, report, gates = source, None, []
    if seedfall.compat:
        chosen, report = _choose_files(go, source, kwargs.get("_recompile_suffix", ""))

        # A main package's own tests import it, so leave it to the test's generated main package to report what blocks them.
        if source.is_main and not getattr(source, "testfilter", None):
            gates = [_gate(go, report)]
        if source.embedsrcs:
            go = _with_embed_dirs(go, chosen, source.srcs)

        # The files name their originals in line directives, which some compilers resolve against their directory.
        compiled = replace(source, GoInfo, srcs = [chosen], gc_goopts = ["-trimpath=" + chosen.path] + source.gc_goopts)
    if seedfall.own:
        go = with_own_compiler(go)
        compiled = replace(compiled, GoInfo, gc_goopts = compiled.gc_goopts + compiler_flags(seedfall))
    archive = seedfall.stock.archive(with_actions(go, inputs = gates), compiled, **kwargs)
    require(archive, "GoArchive", [
        "data._gc_goopts",
        "data.export_file",
        "data.importmap",
        "data.importpath_aliases",
        "data.srcs",
        "direct",
        "source",
        "transitive",
    ])

    # A go_test recompiles packages from what their archives say of their sources.
    data = replace(archive.data, GoArchiveData, srcs = tuple(source.srcs), _gc_goopts = tuple(source.gc_goopts), seedfall_report = report)
    transitive = depset([data], transitive = [dep.transitive for dep in archive.direct])
    return replace(archive, GoArchive, source = source, data = data, transitive = transitive)
