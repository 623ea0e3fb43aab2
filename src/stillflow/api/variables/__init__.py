"""Variables, their scopes and templates."""
