"""The language server: `server` speaks the protocol, and the rest answer questions about a spec."""
