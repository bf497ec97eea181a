"""Dropdowns, sliders and editors that we did not write. The app's own state is the judge."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import packages
from harness.faults import kill

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
SOURCES = Path(__file__).with_name("apps") / "widgets"
PACKAGES = """
    esbuild@0.28.2 react@19.3.1 react-dom@19.3.1 antd@6.7.5 @mui/material@9.6.0 @emotion/react@11.14.0
    @emotion/styled@11.14.1 radix-ui@1.9.1 react-select@5.10.2 @headlessui/react@2.2.10 select2@4.0.13 jquery@3.8.0
    choices.js@11.2.4 tom-select@2.7.0 @shoelace-style/shoelace@2.20.1 monaco-editor@0.58.0
    codemirror5@npm:codemirror@5.65.21 codemirror@6.0.2 @codemirror/lang-python@6.2.1 ace-builds@1.45.2 quill@2.0.3
    @tiptap/core@3.35.3 @tiptap/pm@3.35.3 @tiptap/starter-kit@3.35.3 lexical@0.53.0 @lexical/rich-text@0.53.0
    tinymce@8.11.1 @xterm/xterm@5.5.0
"""
DROPDOWNS = {
    "antd": "One Searched Remote Several",
    "mui": "One Several Searched Tags",
    "radix": "One",
    "react-select": "One Searched Remote Several",
    "headless": "One Several Searched",
    "select2": "#One #Several",
    "choices": "#One #Several",
    "tom-select": "#One #Several",
    "shoelace": "One Several",
}
SLIDERS = {
    "antd": "Level Wide Reversed Upright From To",
    "mui": "Level Wide From To",
    "radix": "Level Wide Reversed From To",
    "shoelace": "Level",
}
CODE_EDITORS = ["monaco", "monaco#textarea", "codemirror5", "codemirror6", "ace"]
CODE = 'def f(x):\n    if x < 1:  # <b> & "c"\n\n        return [(\n\treturn  2\nend'


@pytest.fixture
def open_kit(agent, site, tmp_path):
    async def open_kit(name):
        name, _, variant = name.partition("#")
        modules = packages.from_npm(*PACKAGES.split())
        command = [packages.NODE, modules / "esbuild/bin/esbuild", *SOURCES.glob(f"{name}.js*"), f"--outdir={tmp_path}"]
        command += ["--bundle", "--minify", "--jsx=automatic", "--log-level=error", "--loader:.ttf=dataurl"]
        subprocess.run(command, env={**os.environ, "NODE_PATH": str(modules)}, check=True)
        styles = "".join(file.read_text() for file in tmp_path.glob("*.css"))
        script = site.script((tmp_path / f"{name}.js").read_bytes())
        page = site.page(f"<style>{styles}</style><h1>Kit</h1><div id=app></div><script src={script}></script>")
        return await agent.go(f"{page}#{variant}")

    return open_kit


@pytest.mark.parametrize("kit", DROPDOWNS)
async def test_dropdowns_are_set_in_one_call_or_left_as_they_were(agent, open_kit, kit):
    await open_kit(kit)
    for name in DROPDOWNS[kit].split():
        field = {"ref": name} if name.startswith("#") else {"element": name}
        held = f"held.{name.lstrip('#')}"
        first = await agent.js(held)
        missing = await agent.fails("not_found", "browser_select_option", **field, values=["Pi"])
        assert '"Pineapple"' in missing and "[expanded]" not in missing
        await agent.fails("not_actionable", "browser_select_option", **field, values=["Plum"])
        assert await agent.js(held) == first
        values = ["Apple", "Quince"] if isinstance(first, list) else ["Apple"]
        reply = await agent.select_option(**field, values=values)
        assert await agent.js(f"[{held}].flat().sort()") == values
        assert reply.text.startswith('Selected "Apple"') and "[expanded]" not in reply and "heading" not in reply


async def test_an_option_far_down_a_virtual_list(agent, open_kit):
    await open_kit("antd")
    for label in ("Item 333", "Item 2"):
        await agent.fill_form(fields=[{"name": "Long", "value": label}])
        assert await agent.js("held.Long") == label


@pytest.mark.parametrize("kit", SLIDERS)
async def test_the_app_gets_the_value_of_each_slider(agent, open_kit, kit):
    await open_kit(kit)
    values = {"Level": 73, "Wide": 54321, "Reversed": 64, "Upright": 88, "From": 70, "To": 100}
    wanted = {name: values[name] for name in SLIDERS[kit].split()}
    await agent.fill_form(fields=[{"name": name, "value": str(value)} for name, value in wanted.items()])
    held = await agent.js("({...held, From: held.Range?.[0], To: held.Range?.[1]})")
    assert {name: held[name] for name in wanted} == wanted


@pytest.mark.parametrize("editor", [*CODE_EDITORS, "quill", "tiptap", "lexical", "tinymce"])
async def test_an_editor_takes_the_text_exactly(agent, open_kit, editor):
    page = await open_kit(editor)
    assert "older = 2" in page
    field = {"ref": "#app"} if editor == "ace" else {"element": "Text"}
    long = "\n".join(f"    line({number})" for number in range(800))
    code = CODE.replace("\t", "") if editor == "tinymce" else CODE  # It saves a tab as a space.
    for text in (code, long, "(", "", "one line"):
        reply = await agent.type(**field, text=text)
        assert await agent.js("text()") == text
        assert "not what was typed" not in reply and "does not tell" not in reply


@pytest.mark.parametrize("editor", CODE_EDITORS)
async def test_a_code_editor_is_one_line_with_its_drawn_text(agent, open_kit, editor):
    await open_kit(editor)
    await agent.type(**({"ref": "#app"} if editor == "ace" else {"element": "Text"}), text="a = 1\n\n  7\nb = 2")
    [line] = [line for line in (await agent.snapshot()).text.splitlines() if "b = 2" in line]
    assert "- textbox" in line and r': "a = 1\n\n  7\nb = 2"' in line


async def test_a_terminal_gets_only_the_text(agent, open_kit):
    await open_kit("xterm")
    reply = await agent.type(element="Terminal input", text="ls -l", submit=True)
    assert await agent.js("sent") == "ls -l\r" and "does not" not in reply


@pytest.mark.parametrize("editor", [editor for editor in CODE_EDITORS if editor != "ace"])
async def test_an_editor_is_read_whole(agent, open_kit, editor):
    await open_kit(editor)
    text = "\n".join(f"    line({number})" for number in range(800))
    await agent.type(element="Text", text=text)
    assert text in await agent.read(element="Text")
    assert "may hold more" in await agent.read()


@pytest.mark.linux
class TestAfterACrash:
    @pytest.fixture
    async def agent(self, bed):
        return await bed.agent()

    @pytest.mark.parametrize("kit", DROPDOWNS)
    async def test_the_app_has_its_choices_and_sliders_again(self, agent, open_kit, kit):
        await open_kit(kit)
        for name in DROPDOWNS[kit].split():
            is_several = await agent.js(f"Array.isArray(held.{name.lstrip('#')})")
            field = {"ref": name} if name.startswith("#") else {"element": name}
            await agent.select_option(**field, values=["Apple", "Quince"] if is_several else ["Apple"])
        if kit in SLIDERS:
            await agent.fill_form(fields=[{"name": "Level", "value": "73"}])
        before = await agent.js("held")
        await kill(agent, "browser")
        assert await agent.js("held") == before

    @pytest.mark.parametrize("editor", [*CODE_EDITORS, "quill", "tiptap", "lexical", "tinymce"])
    async def test_an_editor_has_its_text_again(self, agent, open_kit, editor):
        await open_kit(editor)
        text = "\n".join(f"line({number}) <b>" for number in range(200))
        await agent.type(**({"ref": "#app"} if editor == "ace" else {"element": "Text"}), text=text)
        await kill(agent, "browser")
        assert await agent.js("text()") == text
