import streamlit as st

FRUIT = ["Apple", "Pineapple", "Pear", "Quince"]
held = [
    st.selectbox("One", FRUIT, index=2),
    st.selectbox("Long", [f"Item {number}" for number in range(2000)]),
    st.multiselect("Several", FRUIT, default=["Pear"]),
    st.slider("Level", 0, 1000, 10),
    st.select_slider("Size", ["small", "medium", "large"]),
    st.text_input("Name"),
]
st.text(f"Held: {held}".replace("'", ""))
