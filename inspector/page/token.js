// The printed address is "/TOKEN/". The token moves from there into the browser's storage, so that a
// copied link does not carry it, and yet works in another tab.

function takeToken() {
  const given = /^\/([0-9a-f]{32})\/$/.exec(location.pathname)?.[1];
  try {
    if (!given) return localStorage.getItem("token");
    localStorage.setItem("token", given);
    history.replaceState(history.state, "", `/${location.search}${location.hash}`);
  } catch {
    // A frame may be denied storage. The token then stays in the address.
  }
  return given;
}

const token = takeToken();

/** @param {string} path */
export const withToken = (path) => (token ? `/${token}${path}` : path);
