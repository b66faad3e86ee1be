"""Figure builders: data in, Plotly specification out."""
