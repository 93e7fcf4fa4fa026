// Reading a game's book files. Each is named by its SHA-256, so it does not matter who supplies it.

import { gettext } from "../sdk/strings.js";
import { sha256 } from "./stream.js";

// `fetchFile` resolves to what the server says that a file holds. The function that is returned makes sure of that.
export const bookFileReader = (fetchFile) => async (name) => {
  const text = await fetchFile(name);
  if ((await sha256(text)) !== name) throw new Error(gettext("The server gave other books than the rules commit to."));
  return text;
};
