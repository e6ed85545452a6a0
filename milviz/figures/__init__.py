"""Results to Plotly figures. A figure is a plain dict; `plotly.io.show` displays one."""
