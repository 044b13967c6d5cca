/** Picks, uploads and shows the files for a prompt. A finished upload moves into its owner's draft. */
import "./attachments.css";
import { Camera, FileIcon, ImagePlus, Images, X } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ChangeEvent, type ClipboardEvent, type ReactNode, useEffect, useRef } from "react";
import { create } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { apiErrorOf, messageOf, randomId, SECRET_HEADER, storedSecret, type UploadedFile, useConnection } from "#core";
import { Button, IconButton, keepFocus, showErrorBriefly } from "#core/ui";
import { useSocketTo } from "../machines";
import { type Attachment, changeDraft, readMessageDraft, useMessageDraft } from "./drafts";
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

/** Files belong to a session's next prompt, or to the first prompt of whatever is next started on a machine. */
const FIRST_PROMPT = "first.";

/** With a task, they are those of the edit of that draft. */
export const firstPromptOn = (machine: string, task: string | null) =>
  FIRST_PROMPT + machine + (task ? `/${task}` : "");

/** Returns the files that are attached for `owner`, and those that are still on their way. */
export function useAttachments(owner: string, machine: string) {
  const { photos: files } = useMessageDraft(owner);
  const uploads = useUploads(useShallow((all) => all.filter(({ session }) => session === owner)));
  const socket = useSocketTo(machine);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new socket means that the connection is back
  useEffect(() => void resumeUploads(owner), [owner, socket]);
  return { owner, files, uploads, count: files.length + uploads.length };
}

export function Attachments({ attachments }: { attachments: ReturnType<typeof useAttachments> }) {
  const { owner, files, uploads, count } = attachments;
  if (count === 0) return null;
  const failed = uploads.filter(({ problem }) => problem);
  return (
    <>
      {failed[0] && (
        <div className="input-note row">
          <p className="problem" role="alert">
            {failed[0].file.name} was not uploaded. {failed[0].problem}
          </p>
          <Button onMouseDown={keepFocus} onClick={() => failed.forEach(startUpload)}>
            Try again
          </Button>
        </div>
      )}
      <ul className="attachments" aria-label="Attached files">
        {files.map(({ path, ...file }) => (
          <Thumbnail key={path} {...file} onRemove={() => forgetAttachments(owner, [path])} />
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

interface Props extends Omit<Attachment, "path"> {
  onRemove(): void;
  children?: ReactNode;
}

function Thumbnail({ name, thumbnail, onRemove, children }: Props) {
  return (
    <li className="row">
      <div className="picture">
        {thumbnail ? (
          <img src={thumbnail} alt={name} />
        ) : (
          <>
            <FileIcon size={16} className="muted" />
            <span className="hint truncate">{name}</span>
          </>
        )}
        {children}
      </div>
      <IconButton icon={X} label={`Remove ${name}`} onMouseDown={keepFocus} onClick={onRemove} />
    </li>
  );
}

/** The server's limits. */
const MAX_FILES = 10;
const MAX_BYTES = 32 * 1024 * 1024;
const THUMBNAIL_PIXELS = 128;

const UNREACHABLE = "It will be once the connection is back.";

interface Upload extends WaitingFile {
  /** Whether it has been stored, so that another tab may be uploading it too. */
  isKept: Promise<boolean>;
  thumbnail: string | null;
  progress: number;
  problem: string | null;
  cancel: AbortController;
}

const useUploads = create<Upload[]>(() => []);

/** Uploads run one at a time, so that they keep their order and a phone holds only one decoded photo. */
let queue = Promise.resolve();

function change(id: string, changes: Partial<Upload>): void {
  useUploads.setState((uploads) => uploads.map((each) => (each.id === id ? { ...each, ...changes } : each)), true);
}

let attached = 0;

const uploadsOf = (owner: string) => useUploads.getState().filter(({ session }) => session === owner);

export function attachFiles(owner: string, files: File[]): void {
  const room = MAX_FILES - readMessageDraft(owner).photos.length - uploadsOf(owner).length;
  if (files.length > room) showErrorBriefly(`A prompt takes at most ${MAX_FILES} files.`);
  for (const file of files.slice(0, Math.max(room, 0))) {
    const waiting = { id: `${Date.now()}.${String(attached++).padStart(6, "0")}.${randomId()}`, session: owner, file };
    addUpload(waiting, file.size > MAX_BYTES ? Promise.resolve(false) : keepFile(waiting));
  }
}

/** Attaches what is pasted, unless it is text. Text from a word processor comes with a picture of itself. */
export function attachPasted(owner: string, event: ClipboardEvent): void {
  const { files, types } = event.clipboardData;
  const text = event.clipboardData.getData("text/plain").trim();
  // A file manager gives the files' names or paths as the text.
  const isNames = [...files].every(({ name }) => text.includes(name));
  if (files.length === 0 || (types.includes("text/plain") && !isNames)) return;
  event.preventDefault();
  attachFiles(owner, [...files]);
}

/** Waits for the uploads, and returns the paths of all attached files. It throws if one could not be uploaded. */
export async function uploadedFiles(owner: string): Promise<string[]> {
  while (uploadsOf(owner).some(({ problem }) => !problem)) await queue;
  const [failed] = uploadsOf(owner);
  if (failed) throw new Error(`Nothing was started, since ${failed.file.name} was not uploaded.`);
  return readMessageDraft(owner).photos.map(({ path }) => path);
}

export function forgetAttachments(owner: string, paths: string[]): void {
  changeDraft(owner, ({ photos }) => ({ photos: photos.filter(({ path }) => !paths.includes(path)) }));
}

/** Drops the attached files, and those that are still on their way. */
export function clearAttachments(owner: string): void {
  uploadsOf(owner).forEach(discardUpload);
  changeDraft(owner, () => ({ photos: [] }));
}

/** Uploads the files that could not reach the server, including those from before a reload. */
async function resumeUploads(session: string): Promise<void> {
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

function startUpload(upload: Upload): void {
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

function discardUpload({ id, cancel, isKept }: Upload): void {
  cancel.abort();
  isKept.then(() => takeFile(id));
  useUploads.setState((uploads) => uploads.filter((each) => each.id !== id), true);
}

/** Uploads with XMLHttpRequest, since `fetch` reports no upload progress. */
function transfer({ id, session, file, cancel: { signal } }: Upload): Promise<UploadedFile> {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  const query = new URLSearchParams({ name: file.name });
  const isFirst = session.startsWith(FIRST_PROMPT);
  if (isFirst) query.set("machine", session.slice(FIRST_PROMPT.length).replace(/\/.*/, ""));
  request.open("POST", `${isFirst ? "api" : `api/sessions/${session}`}/uploads?${query}`);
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
