"""A sales report. Each run ends by saving what the script was given."""

import json
import time
from pathlib import Path

import streamlit as st

TOWNS = [f"{town} {n}" for town in ("Oslo", "Lima", "Pune", "Graz", "Kobe") for n in range(1, 41)]
kept = st.session_state
state = {
    "region": st.sidebar.selectbox("Region", ["North", "South", "East", "West"]),
    "town": st.sidebar.selectbox("Town", TOWNS),
    "products": st.sidebar.multiselect("Products", ["Tea", "Coffee", "Cocoa", "Mate"]),
    "margin": st.sidebar.slider("Margin", 0, 50, 10, 5),
    "period": st.sidebar.radio("Period", ["Month", "Year"]),
}
st.title("Sales")
report, files, chat = st.tabs(["Report", "Files", "Assistant"])
with report:
    state["title"] = st.text_input("Report title")
    state["copies"] = st.number_input("Copies", 1, 99)
    state["tax"] = st.checkbox("Include tax")
    for name, value in state.items():
        st.text(f"{name} is {', '.join(value) if isinstance(value, list) else value}")
    if st.button("Run query"):
        time.sleep(2)
        kept.queried = True
    if kept.get("queried"):
        st.success("The query found 12 months")
        st.table([{"month": f"2026-{n:02}", "sales": 7000 + n * 13} for n in range(1, 13)])
with files:
    file = st.file_uploader("Price list")
    state["file"] = file and file.getvalue().decode()
    if file:
        st.write(f"The list has {len(state['file'].splitlines())} lines")
    with st.expander("Add a note"), st.form("note"):
        state["note"] = st.text_area("Note")
        st.form_submit_button("Keep note")
    if state["note"]:
        st.write(f"Kept {len(state['note'])} characters")


def answer():
    for word in ("Sales ", "rose ", "in ", "every ", "month ", "but ", "February."):
        time.sleep(0.15)
        yield word


with chat:
    if question := st.chat_input("Ask about sales"):
        st.chat_message("assistant").write_stream(answer)
        kept.question = question
state |= {"queried": kept.get("queried", False), "question": kept.get("question")}
Path("state.new").write_text(json.dumps(state))
Path("state.new").replace("state.json")
