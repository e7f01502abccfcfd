"use strict";
const page = document.documentElement, help = document.querySelector("dialog");
const slides = [...document.querySelectorAll("section")];
let at = 0, speaker = null;

function show(index) {
  slides[at].classList.remove("current");
  at = Math.min(Math.max(index, 0), slides.length - 1);
  slides[at].classList.add("current");
  history.replaceState(null, "", "#" + (at + 1));
  brief();
}

// A long text scrolls first. Then an answer takes a click of its own, as a step of a slide does.
function move(direction) {
  const words = slides[at].querySelector(".words"), answer = slides[at].querySelector(".answer"), top = words.scrollTop;
  words.scrollBy(0, direction * words.clientHeight * 0.8);
  if (Math.abs(words.scrollTop - top) > 2) return;
  if (!answer || answer.open === direction > 0) return show(at + direction);
  answer.open = direction > 0;
  words.scrollTop = answer.open ? words.scrollHeight : 0;
}

// brief fills the speaker's window.
function brief() {
  if (!speaker || speaker.closed) return;
  const text = (slide, part) => slide?.querySelector(part)?.textContent;
  const answer = slides[at].querySelector(".answer");
  const parts = [
    [`Slide ${at + 1} of ${slides.length}`, text(slides[at], ".words p:not(.failed)")],
    ["Notes", text(slides[at], "aside")],
    [text(answer, "summary"), answer && [...answer.childNodes].slice(1).map(node => node.textContent).join("")],
    ["Next", text(slides[at + 1], ".words p:not(.failed)")],
  ];
  const element = (tag, textContent) => Object.assign(speaker.document.createElement(tag), { textContent });
  speaker.document.body.replaceChildren(...parts.flatMap(([title, body]) => body ? [element("h2", title), element("aside", body)] : []));
}

function openSpeaker() {
  speaker = window.open("", "speaker", "width=640,height=520");
  if (!speaker) return alert("The speaker's window needs pop-ups to be allowed.");
  speaker.document.head.replaceChildren(document.querySelector("style").cloneNode(true));
  speaker.document.documentElement.className = "speaker";
  speaker.document.title = "Speaker: " + document.title;
  speaker.onkeydown = press;
  brief();
}

const keys = [
  [["ArrowRight", "ArrowDown", "PageDown", " ", "n"], () => move(1)],
  [["ArrowLeft", "ArrowUp", "PageUp", "Backspace", "p"], () => move(-1)],
  [["Home"], () => show(0)],
  [["End"], () => show(slides.length)],
  [["h"], () => slides[at].querySelector(".hint:not([open])")?.toggleAttribute("open")],
  [["b", "B", "."], () => page.classList.add("blank")],
  [["f", "F5"], () => page.requestFullscreen().catch(() => {})],
  [["s"], openSpeaker],
  [["?"], () => help.showModal()],
];

function press(event) {
  const run = keys.find(([names]) => names.includes(event.key))?.[1];
  if (!run || help.open || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  document.activeElement.blur(); // or space would also press what was last clicked
  if (page.classList.contains("blank")) page.classList.remove("blank");
  else run();
}

// A click or a tap on the left third goes back, and elsewhere on.
function click(event) {
  if (page.classList.contains("blank")) page.classList.remove("blank");
  else if (event.target.closest("figure") && getSelection().isCollapsed) move(event.clientX < innerWidth / 3 ? -1 : 1);
}

function printHandout(withAnswers) {
  const opened = withAnswers ? [...document.querySelectorAll("details:not([open])")] : [];
  const set = on => {
    page.classList.toggle("answers", on && withAnswers);
    opened.forEach(details => details.open = on);
  };
  set(true);
  addEventListener("afterprint", () => set(false), { once: true });
  print();
}

help.onclose = () => {
  if (help.returnValue) printHandout(help.returnValue === "answers");
  help.returnValue = "";
};
document.getElementById("keys").onclick = () => help.showModal();
onkeydown = press;
onclick = click;
onhashchange = () => show((parseInt(location.hash.slice(1)) || 1) - 1);
page.classList.add("live");
onhashchange();
