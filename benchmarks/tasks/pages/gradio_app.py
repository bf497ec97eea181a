"""An order form, a chat and a file counter. Each handler saves what it was given. Takes the port."""

import json
import sys
import threading
import time
from pathlib import Path

import gradio as gr

state = {}
lock = threading.Lock()


def keep(**changes):
    with lock:
        state.update(changes)
        Path("state.new").write_text(json.dumps(state))
        Path("state.new").replace("state.json")


def quote(name, size, toppings, count, *_):
    time.sleep(1.5)
    keep(quoted=[name, size, toppings, count])
    return f"{count} pizzas cost {count * 9} euros"


def answer(question, history):
    said = ""
    for word in ("We ", "open ", "at ", "noon ", "on ", "most ", "weekdays."):
        time.sleep(0.15)
        said += word
        yield "", [*history, {"role": "user", "content": question}, {"role": "assistant", "content": said}]
    keep(question=question)


def count_lines(path):
    keep(file=Path(path).read_text())
    return f"The menu has {len(state['file'].splitlines())} lines"


def run_code(code):
    keep(code=code)
    return f"Received {len(code)} characters"


with gr.Blocks(analytics_enabled=False) as demo:
    with gr.Tab("Order"):
        fields = {
            "name": gr.Textbox(label="Customer"),
            "size": gr.Dropdown(["Small", "Medium", "Large"], label="Size"),
            "toppings": gr.Dropdown(["Olives", "Onions", "Basil", "Capers"], label="Toppings", multiselect=True),
            "count": gr.Slider(1, 20, 1, step=1, label="Count"),
            "delivery": gr.Radio(["Collect", "Deliver"], value="Collect", label="Delivery"),
            "gift": gr.Checkbox(label="Gift wrap"),
        }
        for key, field in fields.items():
            field.change(lambda value, key=key: keep(**{key: value}), field)
        gr.Button("Get a quote").click(quote, list(fields.values()), gr.Markdown())
    with gr.Tab("Chat"):
        chat = gr.Chatbot(height=250)
        question = gr.Textbox(label="Question")
        question.submit(answer, [question, chat], [question, chat])
    with gr.Tab("Menu"):
        file = gr.File(label="Menu file")
        file.upload(count_lines, file, gr.Markdown())
        code = gr.Code("pass", language="python", label="Pricing rule", interactive=True)
        gr.Button("Send rule").click(run_code, code, gr.Markdown())

demo.launch(server_name="127.0.0.1", server_port=int(sys.argv[1]), ssr_mode=False)
