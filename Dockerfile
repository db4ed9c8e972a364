FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY app app
COPY migrations migrations
RUN python -m venv /opt/algorank \
    && /opt/algorank/bin/pip install --no-cache-dir -c constraints.txt '.[optuna]'

FROM python:3.11-slim-bookworm
# LightGBM's wheel needs the system's OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists
RUN useradd --uid 10001 --create-home algorank && install -d -o algorank /data
COPY --from=build /opt/algorank /opt/algorank
ENV PATH=/opt/algorank/bin:$PATH ALGORANK_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["algorank"]
CMD ["serve", "--host", "0.0.0.0"]
