"""Plotly figures as plain JSON. `static/charts.js` adds the look that they share."""
