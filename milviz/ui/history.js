// Streamlit adds one entry to the browser's history for a new page and another for its settings, so Back
// would land between the two. Here, all that follows from one action of the visitor is one entry.
if (!window.milvizHistory) {
  window.milvizHistory = true;
  const push = history.pushState.bind(history);
  let hasActed = false;
  let last = {};
  for (const action of ["pointerdown", "pointerup", "keydown", "change", "drop"]) {
    addEventListener(action, (event) => {
      // A menu also fires "change" when its page goes away.
      if (action === "change" && event.target.type !== "file") return;
      const isSamePlace = event.clientX === last.clientX && event.clientY === last.clientY;
      const isDoubleClick = "clientX" in event && isSamePlace && event.timeStamp - last.timeStamp < 500;
      hasActed ||= !isDoubleClick;
      last = event;
    }, true);
  }
  history.pushState = (...entry) => {
    if (hasActed) push(...entry);
    else history.replaceState(...entry);
    hasActed = false;
  };
}
