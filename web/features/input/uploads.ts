/** Uploads photos. A finished upload moves into its session's draft. */
import { create } from "zustand";
import { apiErrorOf, messageOf, randomId, SECRET_HEADER, type UploadedFile } from "../../core/api";
import { useConnection } from "../../core/socket";
import { storedSecret } from "../../core/storage";
import { changeDraft } from "./drafts";

/** The server's limits. */
export const MAX_PHOTOS = 10;
const MAX_BYTES = 32 * 1024 * 1024;
const THUMBNAIL_PIXELS = 128;

export interface PhotoUpload {
  id: string;
  session: string;
  file: File;
  thumbnail: string | null;
  progress: number;
  problem: string | null;
  cancel: AbortController;
}

export const useUploads = create<PhotoUpload[]>(() => []);

/** One at a time: they arrive in the order of choice, and a phone holds one decoded photo. */
let queue = Promise.resolve();

function change(id: string, changes: Partial<PhotoUpload>): void {
  useUploads.setState((uploads) => uploads.map((each) => (each.id === id ? { ...each, ...changes } : each)), true);
}

export function attachPhoto(session: string, file: File): void {
  const cancel = new AbortController();
  const upload = { id: randomId(), session, file, thumbnail: null, progress: 0, problem: null, cancel };
  useUploads.setState((uploads) => [...uploads, upload], true);
  startUpload(upload);
}

export function startUpload(upload: PhotoUpload): void {
  const { id, session, file } = upload;
  change(id, { progress: 0, problem: null });
  queue = queue
    .then(async () => {
      if (file.size > MAX_BYTES) throw new Error("It is larger than 32 MiB.");
      const thumbnail = await drawThumbnail(file).catch(() => null);
      change(id, { thumbnail });
      const { path } = await transfer(upload);
      upload.cancel.signal.throwIfAborted();
      changeDraft(session, ({ photos }) => ({ photos: [...photos, { name: file.name, path, thumbnail }] }));
      discardUpload(upload);
    })
    .catch((error) => change(id, { problem: messageOf(error) }));
}

export function discardUpload({ id, cancel }: PhotoUpload): void {
  cancel.abort();
  useUploads.setState((uploads) => uploads.filter((each) => each.id !== id), true);
}

/** `fetch` tells nothing of an upload's progress. */
function transfer({ id, session, file, cancel: { signal } }: PhotoUpload): Promise<UploadedFile> {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  request.open("POST", `api/sessions/${session}/uploads?${new URLSearchParams({ name: file.name })}`);
  request.setRequestHeader("Content-Type", "application/octet-stream");
  request.setRequestHeader(SECRET_HEADER, storedSecret() ?? "");
  request.upload.onprogress = ({ loaded, total }) => change(id, { progress: total && loaded / total });
  signal.addEventListener("abort", () => request.abort());
  // The link notices a dead network minutes before a request does.
  request.onloadend = useConnection.subscribe(({ socket }) => socket || request.abort());
  request.send(file);
  return new Promise<void>((ended) => request.addEventListener("loadend", () => ended())).then(async () => {
    const { status, responseText } = request;
    if (status === 0) throw new Error("The server cannot be reached.");
    if (status !== 201) throw await apiErrorOf(new Response(responseText, { status }));
    return JSON.parse(responseText);
  });
}

async function drawThumbnail(file: File): Promise<string> {
  const image = await createImageBitmap(file);
  const canvas = Object.assign(document.createElement("canvas"), { width: THUMBNAIL_PIXELS, height: THUMBNAIL_PIXELS });
  const side = Math.min(image.width, image.height);
  const [left, top] = [(image.width - side) / 2, (image.height - side) / 2];
  canvas.getContext("2d")?.drawImage(image, left, top, side, side, 0, 0, THUMBNAIL_PIXELS, THUMBNAIL_PIXELS);
  image.close();
  return canvas.toDataURL("image/jpeg", 0.7);
}
