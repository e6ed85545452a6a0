"""The yardstick: a Streamlit page with one slider and one chart."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

x, y = np.random.default_rng(st.slider("Clusters, k", 1, 92, 5)).normal(size=(2, 92))
st.plotly_chart(go.Figure(go.Scatter(x=x, y=y, mode="markers")))
