/** Picks photos for a prompt, and shows their thumbnails. */

import { Camera, FileImage, ImagePlus, Images, X } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ChangeEvent, type ReactNode, useRef } from "react";
import { IconButton, keepFocus } from "../../core/ui";
import { changeDraft, type Photo } from "./drafts";
import { discardUpload, type PhotoUpload, startUpload } from "./uploads";

/** Android's photo picker has no camera, so each has an input of its own. */
export function PhotoPicker({ onPick }: { onPick(files: File[]): void }) {
  const camera = useRef<HTMLInputElement>(null);
  const library = useRef<HTMLInputElement>(null);

  function pick({ target }: ChangeEvent<HTMLInputElement>) {
    onPick([...(target.files ?? [])]);
    target.value = ""; // Or the same photo could not be picked again.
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
        <div className="composer-note">
          <p className="problem" role="alert">
            {failed[0].file.name} was not uploaded. {failed[0].problem}
          </p>
          <button type="button" className="button" onMouseDown={keepFocus} onClick={() => failed.forEach(startUpload)}>
            Try again
          </button>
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
    <li>
      <div className="picture">
        {thumbnail ? <img src={thumbnail} alt={name} /> : <FileImage size={20} className="muted" />}
        {children}
      </div>
      <IconButton icon={X} label={`Remove ${name}`} onMouseDown={keepFocus} onClick={onRemove} />
    </li>
  );
}
