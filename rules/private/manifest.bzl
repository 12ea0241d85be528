"""Tells the runner where a world's files are. The format is stated in runner/internal/bazel/action."""

visibility("//rules/...")

_VERSION = 1

def _describe(world, locate):
    guests = {name: {"cache": locate(g.cache), "wasm": locate(g.wasm)} for name, g in world.guests.items()}
    return world.options | {
        "data": {path: locate(file) for path, file in world.data.items()},
        "guests": guests | {name: {"image": locate(image)} for name, image in world.images.items()},
        "plan": locate(world.plan),
        "version": _VERSION,
    }

def action_manifest(ctx, world, for_pins = False):
    """Writes the manifest that seed actions read. It names no seed, so that a longer sweep reruns none.

    Args:
      ctx: the rule's context.
      world: a WorldInfo.
      for_pins: whether it is for the actions of pins instead, which judge golden outputs themselves.

    Returns:
      The manifest.
    """
    content = _describe(world, lambda file: file.path)
    if world.cpu:
        content["cpu"] = world.cpu.path
    if for_pins:
        content["golden"] = {name: file.path for name, file in world.golden.items()}
    manifest = ctx.actions.declare_file(ctx.label.name + (".pins" if for_pins else ".seeds") + "/manifest.json")
    ctx.actions.write(manifest, json.encode(content))
    return manifest

def runfiles_path(ctx, file):
    """Returns where a file lies among runfiles."""
    path = file.short_path
    return path.removeprefix("../") if path.startswith("../") else ctx.workspace_name + "/" + path

def _own_sources(world):
    packages = depset(transitive = [guest.packages for guest in world.guests.values()]).to_list()
    files = [file for package in packages for file in package.srcs if file.is_source and not file.owner.repo_name]
    return sorted({file.short_path: None for file in files if not file.basename.endswith("_test.go")})

def launcher(ctx, *, runner, mode, test, world, results = [], pins = {}, pin_results = {}, debugging = None):
    """Makes the rule's executable: the runner under another name, with a manifest beside it.

    Args:
      ctx: the rule's context.
      runner: the seedfall binary.
      mode: what the launcher does.
      test: the label of the seedfall_test.
      world: a WorldInfo.
      results: the results of the seeds, for the mode "test".
      pins: the pins by name, for the mode "verify".
      pin_results: what came of each pin, by name, for the mode "test".
      debugging: for the mode "debug", a struct with the manifest's entry as content, and a list of the files that it names.

    Returns:
      The rule's DefaultInfo.
    """

    def locate(file):
        return runfiles_path(ctx, file)

    content = _describe(world, locate) | {"label": str(test), "mode": mode}
    catalogs = {name: guest.catalog for name, guest in world.guests.items() if guest.catalog}
    for key, files in {"catalogs": catalogs, "golden": world.golden, "pin_results": pin_results, "pins": pins}.items():
        if files:
            content[key] = {name: locate(file) for name, file in files.items()}
    if results:
        content["results"] = [locate(file) for file in results]
        if ctx.configuration.coverage_enabled:
            content["sources"] = _own_sources(world)
    named = results + catalogs.values() + world.golden.values() + pins.values() + pin_results.values()
    if debugging:
        content["debugging"] = debugging.content
        named += debugging.files
    return launch(ctx, runner, content, depset(named, transitive = [world.files]))

def launch(ctx, runner, content, files):
    """Makes a launcher from what its manifest says.

    Args:
      ctx: the rule's context.
      runner: the seedfall binary.
      content: the manifest, as a dict.
      files: a depset of the files that it names.

    Returns:
      The rule's DefaultInfo.
    """
    manifest = ctx.actions.declare_file(ctx.label.name + ".seedfall.json")
    ctx.actions.write(manifest, json.encode(content | {"version": _VERSION}))

    executable = ctx.actions.declare_file(ctx.label.name + (".exe" if runner.extension == "exe" else ""))
    ctx.actions.symlink(output = executable, target_file = runner, is_executable = True)
    return DefaultInfo(
        executable = executable,
        files = depset([executable, manifest]),
        runfiles = ctx.runfiles([manifest], transitive_files = files),
    )
