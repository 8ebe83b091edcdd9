"""SOTOPIA: two characters with private social goals, rated by an LLM judge."""
