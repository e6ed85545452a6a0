// Streamlit adds one entry to the browser's history for a new page and another for its settings, so Back
// would land between the two. Here, all that follows from one action of the visitor is one entry.
if (!window.milvizHistory) {
  window.milvizHistory = true;
  const push = history.pushState.bind(history);
  let hasActed = false;
  for (const action of ["pointerdown", "keydown", "click", "change", "drop"]) {
    addEventListener(action, () => { hasActed = true; }, true);
  }
  history.pushState = (...entry) => {
    if (hasActed) push(...entry);
    else history.replaceState(...entry);
    hasActed = false;
  };
}
