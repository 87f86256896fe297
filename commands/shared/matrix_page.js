// The page reads without this script, which adds the search and makes the evidence modal.
const [box, topics, count] = document.querySelector("search").children;
const groups = [...document.querySelectorAll("#matrix > tbody")];
const plain = (text) => text.toLowerCase().replace(/[-_]/g, " ");

function filter() {
  const words = plain(box.value).split(/\s+/);
  let found = 0;
  for (const group of groups) {
    const rows = [...group.rows].slice(1);
    const inTopic = !topics.value || topics.value === group.dataset.topic;
    for (const row of rows) {
      const text = plain(`${row.cells[0].textContent} ${row.dataset.words} ${group.dataset.topic}`);
      row.hidden = !inTopic || !words.every((word) => text.includes(word));
      found += !row.hidden;
    }
    group.hidden = rows.every((row) => row.hidden);
  }
  const summary = found === 1 ? "1 row" : `${found || "No"} rows`;
  count.value = box.value || topics.value ? summary : "";
}

function follow() {
  const target = document.getElementById(location.hash.slice(1).replace("%40", "@"));
  document.querySelector("dialog[open]")?.close();
  if (target?.tagName !== "DIALOG") return;
  const cell = document.querySelector(`#matrix a[href="#${CSS.escape(target.id)}"]`);
  cell.focus(); // so that closing returns to it
  target.showModal();
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => {
    if (dialog.matches(":target")) history.replaceState(null, "", dialog.firstChild.hash);
  });
  dialog.firstChild.addEventListener("click", (event) => {
    event.preventDefault();
    dialog.close();
  });
}
document.documentElement.className = "scripted";
box.parentElement.hidden = false;
box.parentElement.addEventListener("input", filter);
addEventListener("hashchange", follow);
filter();
follow();
