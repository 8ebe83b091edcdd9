"""The dialogue game that every environment stands on. It knows no particular game, agent or judge."""
