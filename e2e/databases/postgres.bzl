"""PostgreSQL as a node."""

load("@seedfall//rules:defs.bzl", "seedfall_image")

def postgres_image(name, schema):
    """Declares an image of PostgreSQL whose database already has its tables.

    Args:
      name: The name of the image.
      schema: A file of SQL, which is run once, when the image is built.
    """
    seedfall_image(
        name = name,
        # A power loss can leave the lock file empty, and PostgreSQL then waits for its operator to remove that.
        entrypoint = ["sh", "-c", 'test -s postmaster.pid || rm -f postmaster.pid; exec postgres "$@"', "sh"],
        env = {"PGDATA": "/data", "TZ": "UTC"},
        files = {"/initdb.sh": Label(":initdb.sh"), "/schema.sql": schema},
        layers = ["@debian//:postgres"],
        setup = ["sh", "/initdb.sh"],
        user = "nobody",  # PostgreSQL refuses to run as root.
        workdir = "/data",
    )
