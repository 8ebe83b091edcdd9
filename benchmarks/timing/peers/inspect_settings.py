"""Inspect's settings, for its Python call and for its command line."""

SETTINGS = {
    "model": "openai-api/mock/mock",
    "max_connections": 64,  # it is bound by its CPU, and spends a little more of that at 256
    "log_buffer": 1000,
    "display": "none",
    "log_realtime": False,
    "score_display": False,
    "ctl_server": False,
}
FLAGS = [
    *(f"--{name.replace('_', '-')}={value}" for name, value in SETTINGS.items() if value),
    *("--no-log-realtime", "--no-score-display", "--ctl-server=false"),
]
