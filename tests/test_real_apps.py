"""Settling on software that we did not write. Each result must be in the reply of the action that caused it."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import packages
from harness.faults import kill
from harness.programs import serving

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
APPS = Path(__file__).with_name("apps")
FRAMEWORKS = ["esbuild@0.25", "react@19", "react-dom@19", "react-router@7", "vue@3", "vue-router@4"]


def bundled(source, *more_packages):
    modules = packages.from_npm(*FRAMEWORKS, *more_packages)
    command = [packages.NODE, modules / "esbuild/bin/esbuild", APPS / source, "--bundle", "--minify", "--jsx=automatic"]
    return subprocess.check_output(command, env={**os.environ, "NODE_PATH": str(modules)})


async def test_a_radix_form_is_filled_and_sent_by_its_labels(agent, site, show):
    await show(f"<div id=app></div><script src={site.script(bundled('radix.jsx', 'radix-ui@1.9'))}></script>")
    fields = {"Email": "textbox", "Dark mode": "checkbox", "Accept terms": "checkbox", "Yearly plan": "radio"}
    values = {"textbox": "ada@example.test", "checkbox": "true", "radio": "true"}
    await agent.fill_form(fields=[{"name": name, "type": kind, "value": values[kind]} for name, kind in fields.items()])
    await agent.click(ref=(await agent.click(element="Currency")).ref("Yen"))
    assert "Received" in await agent.click(element="Send")
    assert site.hits["GET", "/submit?email=ada%40example.test&dark=on&terms=on&plan=yearly&currency=Yen"] == 1


async def test_a_prototype_js_page_with_a_sandboxed_frame(agent, site, show):
    library = (packages.from_npm("prototype-js-core@1.7.3") / "prototype-js-core/prototype.js").read_bytes()
    await show(f"""<script src={site.script(library)}></script>
      <form id=order><label>Day <input type=date name=day></label><label>Size <select name=size><option>S<option>L</select></label></form>
      <button onclick="new Ajax.Updater('out', '/slow?ms=200&text=Booked', {{method: 'get', parameters: $('order').serialize()}})">Book</button>
      <p id=out></p><iframe sandbox srcdoc="<label><input type=checkbox> Seen</label>"></iframe>""")
    await agent.type(element="Day", text="2031-05-01")
    await agent.select_option(element="Size", values=["L"])
    assert 'checkbox "Seen" [checked]' in await agent.click(element="Seen")
    assert "Booked" in await agent.click(element="Book")
    assert site.hits["GET", "/slow?ms=200&text=Booked&day=2031-05-01&size=L"] == 1
    assert await agent.js("[Prototype.Version, $w('a b')]") == ["1.7.3", ["a", "b"]]


@pytest.mark.parametrize("source", ["react.jsx", "vue.js"])
async def test_debounced_search_and_routing(agent, site, show, source):
    page = await show(f"<div id=app></div><script src={site.script(bundled(source))}></script>")
    apples = await agent.type(ref=page.ref("Search"), text="apple")
    assert "5 letters" in apples and "apple juice" in apples
    plums = await agent.type(ref=page.ref("Search"), text="s", slowly=True)
    await agent.fails("stale_ref", "browser_click", ref=apples.ref("apple pie"))
    item = await agent.click(ref=plums.ref("apples pie"))
    assert "All about apples pie" in item and "#/item/apples" in item
    assert 'textbox "Search"' in await agent.navigate_back()


async def test_the_django_admin(agent, tmp_path):
    python = packages.from_pypi("django>=5.2,<5.3")
    async with serving(lambda port: [python, APPS / "django_admin.py", f"127.0.0.1:{port}"], tmp_path) as origin:
        await agent.go(f"{origin}/admin/auth/user/")
        await agent.type(element="Username", text="ada")
        users = await agent.type(element="Password", text="correct horse", submit=True)
        assert "Select user to change" in users
        await agent.click(ref=users.ref("ada"))
        found = await agent.type(ref=".field-groups input[type=search]", text="Rev", slowly=True)
        assert "Reviewers" in found and "Readers" not in found
        assert "Reviewers" in await agent.click(ref=found.ref("Reviewers"))
        assert "was changed successfully" in await agent.click(element='button "Save"')


async def test_jupyterlab(agent, tmp_path):
    python = packages.from_pypi("jupyterlab>=4.4,<5")
    for name in ("b.txt", "c.txt"):
        (tmp_path / name).write_text(f"This is {name}")
    offline = [
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    flags = ["--allow-root", "--no-browser", "--ip=127.0.0.1", "--IdentityProvider.token=secret", *offline]
    async with serving(lambda port: [python, "-m", "jupyterlab", f"--port={port}", *flags], tmp_path) as origin:
        await agent.go(f"{origin}/lab?token=secret")
        await agent.wait_for(text="c.txt", time=120)
        await agent.wait_for(text="Launcher", time=120)
        assert 'tab "Launcher' in await agent.find(text="Launcher")
        row = re.search(
            r"\[ref=(\w+)\]",
            next(line for line in (await agent.find(text="b.txt")).text.splitlines() if "b.txt" in line),
        )[1]
        (tmp_path / "a.txt").touch()
        assert "a.txt" in await agent.click(element="Refresh the file browser")
        assert "b.txt" in await agent.fails("stale_ref", "browser_click", ref=row, doubleClick=True)

        await agent.click(ref=".jp-LauncherCard[data-category=Notebook]")
        await agent.wait_for(text="| Idle", time=120)
        await agent.type(ref=".jp-Cell .cm-content", text="6 * 7001")
        result = await agent.press_key(key="Shift+Enter")
        assert "42006" in result and len(result.text) < 4000


async def test_editing_in_wagtail_through_a_crash(bed, tmp_path):
    python = packages.from_pypi("wagtail>=7,<8")
    (project := tmp_path / "site").mkdir()
    subprocess.run([python.with_name("wagtail"), "start", "cms", project], check=True)
    with (project / "cms/settings/dev.py").open("a") as settings, (project / "home/models.py").open("a") as models:
        settings.write("WAGTAIL_ENABLE_UPDATE_CHECK = False\nWAGTAIL_GRAVATAR_PROVIDER_URL = None\n")
        models.write(
            "    from wagtail.fields import RichTextField\n    body = RichTextField(blank=True)\n    content_panels = ['title', 'body']\n"
        )
    for command in ("makemigrations", "migrate", "createsuperuser --noinput --username ada --email ada@example.test"):
        variables = {**os.environ, "DJANGO_SUPERUSER_PASSWORD": "correct horse"}
        subprocess.run([python, "manage.py", *command.split()], cwd=project, env=variables, check=True)
    (bed.cwd / "notes.txt").write_text("from the agent")

    async with serving(
        lambda port: [python, "manage.py", "runserver", f"127.0.0.1:{port}", "--noreload"], project
    ) as origin:
        agent = await bed.agent("--allowed-origins", origin)
        await agent.go(f"{origin}/admin/pages/3/edit/")
        await agent.type(element="Username", text="ada")
        editor = await agent.type(element="Password", text="correct horse", submit=True)
        await agent.type(
            ref=re.search(r'region "Body".*?textbox \[ref=(\w+)', editor.text, re.DOTALL)[1],
            text="Hello from the fleet",
        )
        saved = await agent.click(element="Save draft")
        assert "has been updated" in saved and "Hello from the fleet" in saved
        await kill(agent, "browser")
        assert "Hello from the fleet" in await agent.snapshot()
        await agent.go(f"{origin}/admin/documents/multiple/add/")
        await agent.click(element="Or choose from your computer")
        assert "Upload successful" in await agent.file_upload(paths=["notes.txt"])
        download = await agent.click(ref=(await agent.go(f"{origin}/admin/documents/")).ref("notes.txt"))
        assert Path(re.search(r"Downloaded .* to (\S+)", download.text)[1]).read_text() == "from the agent"


async def test_streamlit_gets_the_value_of_each_widget(agent, tmp_path):
    python = packages.from_pypi("streamlit==1.69.0")
    flags = ["--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    command = [python, "-m", "streamlit", "run", APPS / "streamlit_form.py", *flags]
    async with serving(lambda port: [*command, f"--server.port={port}"], tmp_path) as origin:
        await agent.go(origin)
        await agent.wait_for(text="Held:", time=120)
        assert '"Pineapple"' in await agent.fails("not_found", "browser_select_option", element="One", values=["Pi"])
        values = {"Name": "Ada", "One": "Apple", "Long": "Item 1500", "Several": '["Quince", "Apple"]'}
        values |= {"Level": "730", "Size": "large"}
        await agent.fill_form(fields=[{"name": name, "value": value} for name, value in values.items()])
        await agent.wait_for(text="Held: [Apple, Item 1500, [Quince, Apple], 730, large, Ada]")
