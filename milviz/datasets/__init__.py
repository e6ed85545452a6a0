"""The bundled samples, the toys and the published figures."""
