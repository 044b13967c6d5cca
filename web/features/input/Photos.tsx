/** Picks, uploads and shows the photos for a prompt. A finished upload moves into its session's draft. */
import { Camera, FileImage, ImagePlus, Images, X } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ChangeEvent, type ReactNode, useRef } from "react";
import { create } from "zustand";
import { apiErrorOf, messageOf, randomId, SECRET_HEADER, storedSecret, type UploadedFile, useConnection } from "#core";
import { Button, IconButton, keepFocus } from "#core/ui";
import { changeDraft, type Photo } from "./drafts";
import { keepFile, takeFile, type WaitingFile, waitingFiles } from "./waitingFiles";

/** The camera and the library each have an input, since Android's photo picker has no camera. */
export function PhotoPicker({ onPick }: { onPick(files: File[]): void }) {
  const camera = useRef<HTMLInputElement>(null);
  const library = useRef<HTMLInputElement>(null);

  function pick({ target }: ChangeEvent<HTMLInputElement>) {
    onPick([...(target.files ?? [])]);
    target.value = ""; // Otherwise the same photo could not be picked again.
  }

  return (
    <DropdownMenu.Root modal={false}>
      <input ref={camera} type="file" accept="image/*" capture="environment" hidden onChange={pick} />
      <input ref={library} type="file" accept="image/*" multiple hidden onChange={pick} />
      <DropdownMenu.Trigger asChild>
        <IconButton icon={ImagePlus} label="Attach photos" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu popup" side="top" align="start" sideOffset={4}>
          <DropdownMenu.Item onSelect={() => camera.current?.click()}>
            <Camera size={14} /> Take a photo
          </DropdownMenu.Item>
          <DropdownMenu.Item onSelect={() => library.current?.click()}>
            <Images size={14} /> Choose photos
          </DropdownMenu.Item>
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

export function Photos({ session, photos, uploads }: { session: string; photos: Photo[]; uploads: PhotoUpload[] }) {
  if (photos.length + uploads.length === 0) return null;
  const remove = (photo: Photo) =>
    changeDraft(session, (draft) => ({ photos: draft.photos.filter(({ path }) => path !== photo.path) }));
  const failed = uploads.filter(({ problem }) => problem);
  return (
    <>
      {failed[0] && (
        <div className="composer-note row">
          <p className="problem" role="alert">
            {failed[0].file.name} was not uploaded. {failed[0].problem}
          </p>
          <Button onMouseDown={keepFocus} onClick={() => failed.forEach(startUpload)}>
            Try again
          </Button>
        </div>
      )}
      <ul className="photos" aria-label="Photos">
        {photos.map((photo) => (
          <Thumbnail key={photo.path} name={photo.name} thumbnail={photo.thumbnail} onRemove={() => remove(photo)} />
        ))}
        {uploads.map((upload) => (
          <Thumbnail
            key={upload.id}
            name={upload.file.name}
            thumbnail={upload.thumbnail}
            onRemove={() => discardUpload(upload)}
          >
            {upload.problem ? (
              <span className="failed">Failed</span>
            ) : (
              <progress aria-label={`Uploading ${upload.file.name}`} value={upload.progress} />
            )}
          </Thumbnail>
        ))}
      </ul>
    </>
  );
}

interface Props extends Omit<Photo, "path"> {
  onRemove(): void;
  children?: ReactNode;
}

function Thumbnail({ name, thumbnail, onRemove, children }: Props) {
  return (
    <li className="row">
      <div className="picture">
        {thumbnail ? <img src={thumbnail} alt={name} /> : <FileImage size={20} className="muted" />}
        {children}
      </div>
      <IconButton icon={X} label={`Remove ${name}`} onMouseDown={keepFocus} onClick={onRemove} />
    </li>
  );
}

/** The server's limits. */
export const MAX_PHOTOS = 10;
const MAX_BYTES = 32 * 1024 * 1024;
const THUMBNAIL_PIXELS = 128;

const UNREACHABLE = "It will be once the connection is back.";

interface PhotoUpload extends WaitingFile {
  /** Whether it has been stored, so that another tab may be uploading it too. */
  isKept: Promise<boolean>;
  thumbnail: string | null;
  progress: number;
  problem: string | null;
  cancel: AbortController;
}

export const useUploads = create<PhotoUpload[]>(() => []);

/** Uploads run one at a time, so that they keep their order and a phone holds only one decoded photo. */
let queue = Promise.resolve();

function change(id: string, changes: Partial<PhotoUpload>): void {
  useUploads.setState((uploads) => uploads.map((each) => (each.id === id ? { ...each, ...changes } : each)), true);
}

let attached = 0;

export function attachPhoto(session: string, file: File): void {
  const waiting = { id: `${Date.now()}.${String(attached++).padStart(6, "0")}.${randomId()}`, session, file };
  addUpload(waiting, file.size > MAX_BYTES ? Promise.resolve(false) : keepFile(waiting));
}

/** Uploads the photos that could not reach the server, including those from before a reload. */
export async function resumeUploads(session: string): Promise<void> {
  const waiting = await waitingFiles(session);
  const uploads = useUploads.getState();
  if (useConnection.getState().socket) uploads.filter(({ problem }) => problem === UNREACHABLE).forEach(startUpload);
  for (const each of waiting) if (!uploads.some(({ id }) => id === each.id)) addUpload(each, Promise.resolve(true));
}

function addUpload(waiting: WaitingFile, isKept: Promise<boolean>): void {
  const upload = { ...waiting, isKept, thumbnail: null, progress: 0, problem: null, cancel: new AbortController() };
  useUploads.setState((uploads) => [...uploads, upload], true);
  startUpload(upload);
}

function startUpload(upload: PhotoUpload): void {
  const { id, session, file } = upload;
  change(id, { progress: 0, problem: null });
  queue = queue
    .then(async () => {
      if (file.size > MAX_BYTES) throw new Error("It is larger than 32 MiB. Remove it, and choose a smaller one.");
      const thumbnail = await drawThumbnail(file).catch(() => null);
      change(id, { thumbnail });
      const { path } = await transfer(upload);
      upload.cancel.signal.throwIfAborted();
      if (!(await upload.isKept) || (await takeFile(id)))
        changeDraft(session, ({ photos }) => ({ photos: [...photos, { name: file.name, path, thumbnail }] }));
      discardUpload(upload);
    })
    .catch((error) => change(id, { problem: messageOf(error) }));
}

function discardUpload({ id, cancel, isKept }: PhotoUpload): void {
  cancel.abort();
  isKept.then(() => takeFile(id));
  useUploads.setState((uploads) => uploads.filter((each) => each.id !== id), true);
}

/** Uploads with XMLHttpRequest, since `fetch` reports no upload progress. */
function transfer({ id, session, file, cancel: { signal } }: PhotoUpload): Promise<UploadedFile> {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  request.open("POST", `api/sessions/${session}/uploads?${new URLSearchParams({ name: file.name })}`);
  request.setRequestHeader("Content-Type", "application/octet-stream");
  request.setRequestHeader(SECRET_HEADER, storedSecret() ?? "");
  request.upload.onprogress = ({ loaded, total }) => change(id, { progress: total && loaded / total });
  signal.addEventListener("abort", () => request.abort());
  // The socket notices a dead network minutes before a request does.
  request.onloadend = useConnection.subscribe(({ socket }) => socket || request.abort());
  request.send(file);
  return new Promise<void>((ended) => request.addEventListener("loadend", () => ended())).then(async () => {
    const { status, responseText } = request;
    if (status === 201) return JSON.parse(responseText);
    const refusal = status ? await apiErrorOf(new Response(responseText, { status })) : null;
    // An error without a code is a proxy's, which answers for a server that is down.
    const isUnreachable = !refusal || refusal.code === "machine_offline" || (!refusal.code && status >= 500);
    throw isUnreachable ? new Error(UNREACHABLE) : refusal;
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
