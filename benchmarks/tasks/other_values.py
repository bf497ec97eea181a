"""For each task, what a replay enters in place of the recorded values. Each is replaced wherever it stands in one.

A value on which a later step depends stays: the filter that brings up the row which is then edited, say.
"""

CODE = {"Hej": "Moin moin", "greet": "welcome"}
OTHER_VALUES = {
    "ag_grid": {"Held": "Sold", "P-1772": "P-1552"},
    "ant_design": {
        "Søren Ødegård": "Mei Lin", "12": "7", "Business": "Team", "Norway": "Portugal", "Security": "Releases",
        "15": "20", "Haddad": "Silva",
    },
    "codemirror5": {**CODE, "select name": "select town", "rule_250": "rule_170"},
    "datasette": {"400": "380", "sum(grams) as total": "max(grams) as most"},
    "django_admin": {"jürgen": "siobhán", "Jürgen": "Siobhán", "j@example.test": "s@example.test"},
    "gradio": {**CODE, "Noor": "Kofi", "Large": "Medium", "Basil": "Capers", "6": "9", "Hours?": "Do you deliver?"},
    "jupyterlab": {**CODE, "towns.ipynb": "cities.ipynb", "Bo\" + \"dil": "Yu\" + \"suf", "Bodil": "Yusuf"},
    "monaco": {**CODE, "rule_25": "rule_31", "total = 1": "amount = 2"},
    "mui": {
        "Ada King": "Tomás Vela", "ada": "tomas", "Business": "Premium", "Dinner": "Lunch", "Guinea": "Kenya",
        "Marta Nowak": "Kenji Sato", "1200": "800",
    },
    "quill": {"Your parcel": "Late delivery", "Zoë": "Mr Okoro", "today": "on Monday", "/parcel": "/tracking"},
    "radix": {"Grace": "Hedy", "Editor": "Owner", "Uruguay": "Sweden", "75": "30"},
    "sortable": {"Plan launch": "Book the venue"},
    "streamlit": {
        "West": "East", "Kobe 3": "Graz 7", "Cocoa": "Mate", "25": "40", "Spring": "Autumn", "7": "3",
        "Check": "Review", "Trend?": "Best month?",
    },
    "swagger_ui": {"Neruda": "Mistral", "poetry": "travel", "k-123": "q-987", "Ficciones": "El Aleph", "1944": "1949"},
}  # fmt: skip
SECRETS = {"django_admin": ["correct horse", "vierzehn Einhörner", "nicht dasselbe"], "radix": ["481516"]}
"""In the order of the flow's secret parameters."""
