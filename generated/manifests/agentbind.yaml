# The form of the bindings. docs/settings.md has the other keys.
edition: 2
