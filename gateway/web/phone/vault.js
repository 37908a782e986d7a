// Unsent notes in IndexedDB. Audio is stored piece by piece, so a page that dies mid-note keeps most of it.

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

const audioOf = (id) => IDBKeyRange.bound([id, 0], [id, Infinity]);

let opening = null;

function open() {
  const request = indexedDB.open("murmux", 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("notes", { keyPath: "id" });
    request.result.createObjectStore("audio");
  };
  return settled(request);
}

async function change(work) {
  try {
    const transaction = (await (opening ??= open())).transaction(["notes", "audio"], "readwrite");
    const result = work(transaction.objectStore("notes"), transaction.objectStore("audio"));
    await settled(transaction);
    return result;
  } catch (error) {
    // Safari closes the database under a page that was in the background.
    opening = null;
    throw error;
  }
}

export async function load() {
  const notes = (await change((notes) => notes.getAll())).result;
  for (const note of notes) note.pieces = (await change((_, audio) => audio.getAll(audioOf(note.id)))).result;
  return notes.sort((a, b) => a.order - b.order);
}

/** Stores the note, and its audio from piece `from` on. */
export function put({ pieces, ...note }, from) {
  const unstored = pieces.slice(from);
  return change((notes, audio) => {
    notes.put(note);
    unstored.forEach((piece, index) => audio.put(piece, [note.id, from + index]));
  });
}

export function remove(id) {
  return change((notes, audio) => {
    notes.delete(id);
    audio.delete(audioOf(id));
  });
}
