"""What several games share, and the core needn't know. A game may use any part of it, or none."""
