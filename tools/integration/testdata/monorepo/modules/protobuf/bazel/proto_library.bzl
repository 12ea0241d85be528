"""A stand-in."""

proto_library = native.proto_library
