"""The forward query, `Tracer.uses`: everywhere that a value ends up."""
