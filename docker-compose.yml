services:
  termyard:
    build: .
    restart: unless-stopped
    ports:
      - "127.0.0.1:7420:7420"
    volumes:
      - data:/data
      - home:/home/dev
      # A volume by default. Set TERMYARD_PROJECTS to a path to work on a folder of the host.
      - ${TERMYARD_PROJECTS:-projects}:/home/dev/projects

volumes:
  data:
  home:
  projects:
