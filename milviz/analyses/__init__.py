"""What each page computes, without Streamlit: its settings, and its result as a function of them."""
