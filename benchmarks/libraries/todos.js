// Fills a TodoMVC app's list, since an empty one shows a single control.
/* global addEventListener, document, Event, localStorage, setTimeout */

// The apps share an origin and keep their lists there, so each load would add to the last.
localStorage.clear();

const pause = () => new Promise((resolve) => setTimeout(resolve, 20));

addEventListener("load", async () => {
  for (const title of ["Buy milk", "Walk the dog", "Pay the rent"]) {
    do await pause();
    while (!document.querySelector("#new-todo"));
    const field = document.querySelector("#new-todo");
    field.value = title;
    // The frameworks differ in which of these they listen to.
    for (const type of ["input", "change", "keydown", "keypress", "keyup"]) {
      const enter = type.startsWith("key") ? { keyCode: 13, which: 13 } : {};
      field.dispatchEvent(Object.assign(new Event(type, { bubbles: true, cancelable: true }), enter));
    }
    if (field.value) field.form?.requestSubmit();
  }
  await pause();
  document.querySelector("#todo-list .toggle").click();
});
