"""Checks and copies the structs of rules_go, not all of which are its public API."""

load("@bazel_skylib//lib:structs.bzl", "structs")

visibility("//rules/...")

_KNOWN_RULES_GO = "0.60.0 to 0.65.0"

def require(value, name, fields):
    """Fails unless value has every field.

    Args:
      value: a struct of rules_go's.
      name: what to call it.
      fields: the names of fields, with dots for nested ones.
    """
    for field in fields:
        inner = value
        for step in field.split("."):
            if not hasattr(inner, step):
                fail(("seedfall does not work with this version of rules_go: its %s has no %s. " +
                      "Use rules_go %s, or a newer seedfall.") % (name, field, _KNOWN_RULES_GO))
            inner = getattr(inner, step)

def replace(value, make = struct, **changes):
    """Returns a copy of a struct, or of a provider that `make` makes, with some fields changed."""
    return make(**(structs.to_dict(value) | changes))

def with_actions(go, *, inputs = [], env = {}):
    """Returns a Go context whose actions have more inputs and environment.

    Their paths are not mapped (--experimental_output_paths), since we put paths where Bazel cannot see them.

    Args:
      go: a Go context.
      inputs: files to add to each action.
      env: variables to add to each action.

    Returns:
      The new context.
    """

    def run(**action):
        requirements = dict(action.get("execution_requirements") or {})
        requirements.pop("supports-path-mapping", None)
        own = action["inputs"]
        go.actions.run(**(action | {
            "env": action["env"] | env,
            "execution_requirements": requirements,
            "inputs": depset(inputs, transitive = [own if type(own) == "depset" else depset(own)]),
        }))

    return replace(go, actions = replace(go.actions, run = run))
